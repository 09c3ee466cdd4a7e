package jinja

import (
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
)

// Each method below parses one level of precedence, the loosest first.

// tuple parses expressions joined by commas, which need no brackets in a tag.
func (p *parser) tuple(item func() expression) expression {
	first := item()
	if !p.sees(",") {
		return first
	}
	t := &sequence{place: first.at(), items: []expression{first}, tuple: true}
	for p.accept(",") && !p.sees(")", "}}", "%}") {
		t.items = append(t.items, item())
	}
	return t
}

func (p *parser) expression() expression {
	defer p.nest()()
	x := p.or()
	for p.accept("if") {
		c := &conditional{place: x.at(), then: x, condition: p.or()}
		if p.accept("else") {
			c.otherwise = p.expression()
		}
		x = c
	}
	return x
}

func (p *parser) or() expression  { return p.operators(p.and, "or") }
func (p *parser) and() expression { return p.operators(p.not, "and") }

func (p *parser) not() expression {
	if !p.sees("not") {
		return p.comparison()
	}
	defer p.nest()()
	return &unary{p.next().place, "not", p.not()}
}

func (p *parser) comparison() expression {
	x := p.sum()
	c := &comparison{place: x.at(), operands: []expression{x}}
	for p.sees("==", "!=", "<", "<=", ">", ">=", "in", "not") {
		op := p.next().text
		if op == "not" {
			p.expect("in")
			op = "not in"
		}
		c.ops, c.operands = append(c.ops, op), append(c.operands, p.sum())
	}
	if c.ops == nil {
		return x
	}
	return c
}

func (p *parser) sum() expression     { return p.operators(p.concat, "+", "-") }
func (p *parser) concat() expression  { return p.operators(p.product, "~") }
func (p *parser) product() expression { return p.operators(p.power, "*", "/", "//", "%") }
func (p *parser) power() expression   { return p.operators(p.filtered, "**") }

func (p *parser) operators(operand func() expression, ops ...string) expression {
	x := operand()
	for p.sees(ops...) {
		op := p.next()
		x = &binary{op.place, op.text, x, operand()}
	}
	return x
}

func (p *parser) filtered() expression {
	x := p.signed()
	for {
		switch {
		case p.accept("|"):
			x = p.filter(x)
		case p.accept("is"):
			x = p.test(x)
		default:
			return x
		}
	}
}

func (p *parser) filter(input expression) expression {
	f := p.application(input, "filter", p.template.engine.filters)
	if p.accept("(") {
		f.arguments = p.arguments()
	}
	return f
}

func (p *parser) test(input expression) expression {
	negated := p.accept("not")
	t := p.application(input, "test", p.template.engine.tests)
	bare := p.peek().kind > tokenSymbol || p.sees("[", "{")
	if p.accept("(") {
		t.arguments = p.arguments()
	} else if bare && !p.sees("and", "or", "if", "else", "is", "in", "not", "recursive") {
		t.arguments = []argument{{value: p.postfix()}}
	}
	if negated {
		return &unary{t.place, "not", t}
	}
	return t
}

func (p *parser) application(input expression, what string, known map[string]filter) *application {
	at, name := p.peek().place, p.name()
	for p.accept(".") {
		name += "." + p.name()
	}
	name = withoutCollection(name)
	if known[name] == nil {
		p.fail(at, "unknown %s %q", what, name)
	}
	return &application{place: at, name: name, filter: known[name], input: input}
}

// withoutCollection gives the short name of one of Ansible's filters or tests, such as ansible.utils.ipaddr.
func withoutCollection(name string) string {
	for _, collection := range []string{"ansible.builtin.", "ansible.legacy.", "ansible.utils.", "ansible.netcommon."} {
		if short, ok := strings.CutPrefix(name, collection); ok {
			return short
		}
	}
	return name
}

func (p *parser) signed() expression {
	if !p.sees("-", "+") {
		return p.postfix()
	}
	defer p.nest()()
	sign := p.next()
	return &unary{sign.place, sign.text, p.signed()}
}

func (p *parser) postfix() expression {
	x := p.primary()
	for {
		switch at := p.peek().place; {
		case p.accept("("):
			x = &call{at, x, p.arguments()}
		case p.accept("["):
			x = p.subscript(at, x)
			p.expect("]")
		case !p.accept("."):
			return x
		case p.peek().kind == tokenNumber:
			x = &subscript{at, x, p.primary()}
		default:
			x = &attribute{p.peek().place, x, p.name()}
		}
	}
}

func (p *parser) subscript(at place, x expression) expression {
	s := &slice{place: at, x: x}
	for i := range s.bounds {
		if !p.sees(":", "]") {
			s.bounds[i] = p.expression()
		}
		if !p.accept(":") {
			if i > 0 {
				return s
			}
			if s.bounds[0] != nil {
				return &subscript{at, x, s.bounds[0]}
			}
			break
		}
	}
	p.fail(at, "expected an index, or start:stop:step")
	return nil
}

// arguments parses what follows a call's opening bracket.
func (p *parser) arguments() (arguments []argument) {
	p.commas(")", func() {
		var a argument
		if p.sees("*", "**") {
			a.name = p.next().text
		} else if p.peek().kind == tokenName && p.tokens[1].is("=") {
			a.name = p.name()
			p.next()
		}
		a.value = p.expression()
		arguments = append(arguments, a)
	})
	return arguments
}

func (p *parser) commas(closer string, item func()) {
	for !p.sees(closer) {
		if item(); !p.accept(",") {
			break
		}
	}
	p.expect(closer)
}

func (p *parser) primary() expression {
	switch t := p.next(); {
	case t.kind == tokenName:
		return nameOrConstant(t)
	case t.kind == tokenNumber:
		return &constant{t.place, p.number(t)}
	case t.kind == tokenString:
		parts := []string{t.text}
		for p.peek().kind == tokenString {
			parts = append(parts, p.next().text)
		}
		return &constant{t.place, starlark.String(strings.Join(parts, ""))}
	case t.is("("):
		if p.accept(")") {
			return &constant{t.place, starlark.Tuple{}}
		}
		x := p.tuple(p.expression)
		p.expect(")")
		return x
	case t.is("["):
		list := &sequence{place: t.place}
		p.commas("]", func() { list.items = append(list.items, p.expression()) })
		return list
	case t.is("{"):
		d := &dictionary{place: t.place}
		p.commas("}", func() {
			key := p.expression()
			p.expect(":")
			d.entries = append(d.entries, [2]expression{key, p.expression()})
		})
		return d
	default:
		p.fail(t.place, "expected an expression, not %s", t)
		return nil
	}
}

func nameOrConstant(t token) expression {
	switch {
	case slices.Contains([]string{"true", "True", "false", "False"}, t.text):
		return &constant{t.place, starlark.Bool(strings.EqualFold(t.text, "true"))}
	case t.text == "none" || t.text == "None":
		return &constant{t.place, starlark.None}
	}
	return &variable{t.place, t.text}
}

func (p *parser) number(t token) starlark.Value {
	// Go would read 0644 as octal; Jinja refuses it.
	leadingZero := len(t.text) > 1 && t.text[0] == '0' && !strings.ContainsAny(t.text, "xXoObB")
	if i, err := strconv.ParseInt(t.text, 0, 64); err == nil && !leadingZero {
		return starlark.MakeInt64(i)
	}
	f, err := strconv.ParseFloat(t.text, 64)
	if err != nil || !strings.ContainsAny(t.text, ".eE") {
		p.fail(t.place, "%s is not a number that Jinja can read; quote it", t.text)
	}
	return starlark.Float(f)
}
