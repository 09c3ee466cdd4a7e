package jinja

import (
	"slices"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/problem"
)

// parser is a recursive descent parser. At the first mistake it panics with a *problem.Error,
// which parse recovers.
type parser struct {
	template *Template
	tokens   []token
	depth    int
	inLoop   bool
}

func parse(t *Template, tokens []token) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *problem.Error:
			err = r
		default:
			panic(r)
		}
	}()
	p := &parser{template: t, tokens: tokens}
	t.body, _ = p.body(token{})
	return nil
}

func (p *parser) fail(at place, format string, args ...any) { panic(at.errorf(format, args...)) }

func (p *parser) nest() (leave func()) {
	if p.depth++; p.depth > sandbox.MaxDepth {
		p.fail(p.peek().place, "%v", sandbox.ErrDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}
	return t
}

// is says whether the token is this symbol or keyword.
func (t token) is(text string) bool {
	return t.text == text && (t.kind == tokenSymbol || t.kind == tokenName)
}

func (p *parser) sees(texts ...string) bool { return slices.ContainsFunc(texts, p.peek().is) }

func (p *parser) accept(text string) bool {
	if !p.sees(text) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail(p.peek().place, "expected %q, not %s", text, p.peek())
	}
}

func (p *parser) name() string {
	t := p.next()
	if t.kind != tokenName {
		p.fail(t.place, "expected a name, not %s", t)
	}
	return t.text
}

// body parses statements up to a tag named by one of ends, and returns that name.
func (p *parser) body(opener token, ends ...string) (body []statement, end string) {
	defer p.nest()()
	for {
		switch t := p.next(); {
		case t.kind == tokenEnd && ends == nil:
			return body, ""
		case t.kind == tokenEnd:
			p.fail(opener.place, "%q has no %q", opener.text, ends[len(ends)-1])
		case t.kind == tokenText:
			body = append(body, &textStatement{t.place, t.text})
		case t.is("{{"):
			x := p.tuple(p.expression)
			body = append(body, &printStatement{x.at(), x})
			p.expect("}}")
		case p.sees(ends...):
			return body, p.next().text
		default:
			body = append(body, p.statement())
			p.expect("%}")
		}
	}
}

// enclosed ends the opening tag, and parses up to the name of the closing one.
func (p *parser) enclosed(tag token) []statement {
	p.expect("%}")
	body, _ := p.body(tag, "end"+tag.text)
	return body
}

// isolated is enclosed for a body that cannot break out of a loop around it.
func (p *parser) isolated(tag token) []statement {
	defer func(outer bool) { p.inLoop = outer }(p.inLoop)
	p.inLoop = false
	return p.enclosed(tag)
}

func (p *parser) statement() statement {
	tag := p.peek()
	switch p.name() {
	case "if":
		return p.ifStatement(tag)
	case "for":
		return p.forStatement(tag)
	case "break", "continue":
		if !p.inLoop {
			p.fail(tag.place, "%s is outside a loop", tag)
		}
		return &jumpStatement{tag.place, tag.text == "break"}
	case "set":
		return p.setStatement(tag)
	case "do":
		return &doStatement{tag.place, p.tuple(p.expression)}
	case "with":
		return p.withStatement(tag)
	case "filter":
		captured := &capture{place: tag.place}
		x := p.filters(p.filter(captured))
		captured.body = p.isolated(tag)
		return &printStatement{tag.place, x}
	case "macro":
		m := &macroStatement{place: tag.place, name: p.name()}
		p.expect("(")
		m.parameters, m.body = p.parameters(), p.isolated(tag)
		return m
	case "call":
		return p.callStatement(tag)
	case "include":
		return p.includeStatement(tag)
	case "import", "from":
		return p.importStatement(tag)
	case "extends":
		return &extendsStatement{tag.place, p.expression()}
	case "block":
		return p.blockStatement(tag)
	}
	p.fail(tag.place, "unexpected tag %s", tag)
	return nil
}

func (p *parser) ifStatement(tag token) statement {
	s := &ifStatement{place: tag.place, condition: p.tuple(p.expression)}
	p.expect("%}")
	var end string
	switch s.then, end = p.body(tag, "elif", "else", "endif"); end {
	case "elif":
		s.otherwise = []statement{p.ifStatement(tag)}
	case "else":
		s.otherwise = p.enclosed(tag)
	}
	return s
}

func (p *parser) forStatement(tag token) statement {
	s := &forStatement{place: tag.place, target: p.target()}
	p.expect("in")
	s.items = p.tuple(p.or)
	if p.accept("if") {
		s.condition = p.expression()
	}
	s.recursive = p.accept("recursive")
	p.expect("%}")
	outer := p.inLoop
	p.inLoop = true
	body, end := p.body(tag, "else", "endfor")
	if s.body, p.inLoop = body, outer; end == "else" {
		s.otherwise = p.enclosed(tag)
	}
	return s
}

// target parses what can be assigned to: a name, a namespace's attribute, or a tuple of them.
func (p *parser) target() expression {
	defer p.nest()()
	return p.tuple(func() expression {
		if p.accept("(") {
			inner := p.target()
			p.expect(")")
			return inner
		}
		v := &variable{p.peek().place, p.name()}
		if p.accept(".") {
			return &attribute{v.place, v, p.name()}
		}
		return v
	})
}

func (p *parser) setStatement(tag token) statement {
	s := &setStatement{place: tag.place, target: p.target()}
	if p.accept("=") {
		s.value = p.tuple(p.expression)
		return s
	}
	captured := &capture{place: tag.place}
	s.value = p.filters(captured)
	captured.body = p.isolated(tag)
	return s
}

func (p *parser) filters(x expression) expression {
	for p.accept("|") {
		x = p.filter(x)
	}
	return x
}

func (p *parser) withStatement(tag token) statement {
	s := &withStatement{place: tag.place}
	for !p.sees("%}") {
		name := p.name()
		p.expect("=")
		s.bindings = append(s.bindings, argument{name, p.expression()})
		p.accept(",")
	}
	s.body = p.enclosed(tag)
	return s
}

func (p *parser) parameters() (parameters []argument) {
	p.commas(")", func() {
		parameter := argument{name: p.name()}
		if p.accept("=") {
			parameter.value = p.expression()
		}
		parameters = append(parameters, parameter)
	})
	return parameters
}

func (p *parser) callStatement(tag token) statement {
	caller := &macroStatement{place: tag.place, name: "caller"}
	if p.accept("(") {
		caller.parameters = p.parameters()
	}
	c, ok := p.expression().(*call)
	if !ok {
		p.fail(tag.place, "expected the call of a macro")
	}
	caller.body = p.isolated(tag)
	c.arguments = append(c.arguments, argument{caller.name, caller})
	return &printStatement{tag.place, c}
}

func (p *parser) includeStatement(tag token) statement {
	s := &includeStatement{place: tag.place, names: p.expression()}
	if s.optional = p.accept("ignore"); s.optional {
		p.expect("missing")
	}
	s.withContext = p.context(true)
	return s
}

func (p *parser) importStatement(tag token) statement {
	s := &importStatement{place: tag.place, name: p.expression()}
	if tag.text == "import" {
		p.expect("as")
		s.alias = p.name()
	} else {
		p.expect("import")
		for more := true; more; more = p.accept(",") {
			name := p.name()
			alias := name
			if p.accept("as") {
				alias = p.name()
			}
			s.members = append(s.members, [2]string{name, alias})
		}
	}
	s.withContext = p.context(false)
	return s
}

func (p *parser) context(byDefault bool) bool {
	if !p.sees("with", "without") {
		return byDefault
	}
	with := p.next().text == "with"
	p.expect("context")
	return with
}

func (p *parser) blockStatement(tag token) statement {
	b := &blockStatement{place: tag.place, name: p.name(), scoped: p.accept("scoped")}
	if p.template.blocks[b.name] != nil {
		p.fail(tag.place, "block %q is defined twice", b.name)
	}
	p.template.blocks[b.name] = b
	b.body = p.isolated(tag)
	p.accept(b.name)
	return b
}
