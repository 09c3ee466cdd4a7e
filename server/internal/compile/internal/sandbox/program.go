package sandbox

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"suil.dev/suil/internal/fault"
)

// The interpreter has no hooks for attributes or operators. So Compile wraps
// their operands in calls of these functions, which no program can name itself.
const (
	hookAttr    = "$attr"
	hookMethod  = "$method"
	hookOperand = "$operand"
	hookCharge  = "$charge"
	hookMember  = "$member"
	hookSize    = "$size"
)

// Builtins returns what a program from Compile needs among its predeclared names.
func Builtins() starlark.StringDict {
	builtins := starlark.StringDict{
		hookAttr: hook(func(_ *starlark.Thread, v starlark.Value) (starlark.Value, error) {
			return dotted{v, Attr}, nil
		}),
		hookMethod: hook(func(_ *starlark.Thread, v starlark.Value) (starlark.Value, error) {
			return dotted{v, Method}, nil
		}),
		hookOperand: hook(func(thread *starlark.Thread, v starlark.Value) (starlark.Value, error) {
			return operand{v, thread}, nil
		}),
		hookCharge: hook(func(thread *starlark.Thread, v starlark.Value) (starlark.Value, error) {
			return v, Charge(thread, v)
		}),
		hookMember: hook(func(thread *starlark.Thread, v starlark.Value) (starlark.Value, error) {
			return v, ChargeTuple(thread, v)
		}),
		hookSize: hook(func(_ *starlark.Thread, v starlark.Value) (starlark.Value, error) {
			return v, CheckSize(v)
		}),
		"getattr": starlark.NewBuiltin("getattr", getattr),
		"hasattr": starlark.NewBuiltin("hasattr", hasattr),
		"range":   starlark.NewBuiltin("range", Range),
	}
	for _, name := range []string{"enumerate", "fail", "max", "min", "print", "repr", "sorted", "str", "tuple", "zip"} {
		builtins[name] = limited(starlark.Universe[name].(*starlark.Builtin))
	}
	return builtins
}

// Compile parses a Starlark file. The predeclared names must include Builtins.
func Compile(file string, source []byte, predeclared starlark.StringDict) (*starlark.Program, error) {
	tree, err := parse(file, source)
	if err != nil {
		return nil, explainPython(err, source)
	}
	nodes, err := flatten(tree)
	if err != nil {
		return nil, err
	}
	rewrite(nodes)
	return starlark.FileProgram(tree, predeclared.Has)
}

func parse(file string, source []byte) (*syntax.File, error) {
	options := syntax.FileOptions{Set: true, TopLevelControl: true}
	return options.Parse(file, source, 0)
}

// maxSyntaxDepth is the parser's own limit, which a long chain such as 1+1+1 escapes.
const maxSyntaxDepth = 1000

// flatten lists the nodes of a tree, parents first.
func flatten(tree *syntax.File) (nodes []syntax.Node, err error) {
	depth := 0
	syntax.Walk(tree, func(n syntax.Node) bool {
		switch {
		case n == nil:
			depth--
		case depth == maxSyntaxDepth || err != nil:
			if err == nil {
				err = syntax.Error{Pos: syntax.Start(n), Msg: "the expression is nested too deeply"}
			}
			return false
		default:
			nodes, depth = append(nodes, n), depth+1
		}
		return true
	})
	return nodes, err
}

func rewrite(nodes []syntax.Node) {
	called, assigned := map[syntax.Expr]bool{}, targets(nodes)
	for _, n := range nodes {
		switch n := n.(type) {
		case *syntax.CallExpr:
			called[n.Fn] = true
		case *syntax.DotExpr:
			if called[n] {
				n.X = wrap(hookMethod, n.X, n.Dot)
			} else {
				n.X = wrap(hookAttr, n.X, n.Dot)
			}
		case *syntax.BinaryExpr:
			rewriteBinary(n)
		case *syntax.AssignStmt:
			switch n.Op {
			case syntax.PLUS_EQ:
				n.RHS = wrap(hookCharge, n.RHS, n.OpPos)
			case syntax.PERCENT_EQ:
				n.RHS = wrap(hookSize, n.RHS, n.OpPos)
			case syntax.STAR_EQ:
				n.RHS = wrap(hookOperand, n.RHS, n.OpPos)
			}
		case *syntax.TupleExpr:
			if !assigned[n] {
				for i, member := range n.List {
					n.List[i] = wrap(hookMember, member, syntax.Start(member))
				}
			}
		case *syntax.DefStmt:
			chargeVarargs(n)
		case *syntax.Literal:
			keepMode(n)
		}
	}
}

func rewriteBinary(n *syntax.BinaryExpr) {
	switch n.Op {
	case syntax.PLUS, syntax.STAR, syntax.PERCENT:
		n.X = wrap(hookOperand, n.X, n.OpPos)
	case syntax.IN, syntax.NOT_IN:
		if !isScalar(n.X) {
			n.Y = wrap(hookOperand, n.Y, n.OpPos)
		}
	case syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE:
		// A comparison reads no more than the smaller side, so checking one side is enough.
		if !isScalar(n.X) && !isScalar(n.Y) {
			n.Y = wrap(hookSize, n.Y, n.OpPos)
		}
	}
}

// chargeVarargs charges for the tuple that a call makes of a function's *args.
func chargeVarargs(n *syntax.DefStmt) {
	for _, parameter := range n.Params {
		if star, ok := parameter.(*syntax.UnaryExpr); ok && star.Op == syntax.STAR && star.X != nil {
			rest := &syntax.Ident{Name: star.X.(*syntax.Ident).Name, NamePos: star.OpPos}
			n.Body = append([]syntax.Stmt{&syntax.ExprStmt{X: wrap(hookMember, rest, star.OpPos)}}, n.Body...)
		}
	}
}

// isScalar reports whether the syntax alone shows that x is not a container.
func isScalar(x syntax.Expr) bool {
	name, _ := x.(*syntax.Ident)
	_, literal := x.(*syntax.Literal)
	return literal || name != nil && name.Name == "None"
}

// targets returns what is assigned to, with all its parts.
func targets(nodes []syntax.Node) map[syntax.Node]bool {
	assigned := map[syntax.Node]bool{}
	mark := func(n syntax.Node) bool {
		assigned[n] = true
		return true
	}
	for _, n := range nodes {
		switch n := n.(type) {
		case *syntax.AssignStmt:
			syntax.Walk(n.LHS, mark)
		case *syntax.ForStmt:
			syntax.Walk(n.Vars, mark)
		case *syntax.ForClause:
			syntax.Walk(n.Vars, mark)
		}
	}
	return assigned
}

// keepMode turns the literal 0o644 into "0644". As the number 420, it could not be told from
// `mode = 420`, whose digits are read as octal.
func keepMode(n *syntax.Literal) {
	if digits, octal := strings.CutPrefix(strings.ToLower(n.Raw), "0o"); octal && n.Token == syntax.INT {
		n.Token, n.Value = syntax.STRING, fmt.Sprintf("%04s", digits)
	}
}

func wrap(hook string, x syntax.Expr, at syntax.Position) syntax.Expr {
	return &syntax.CallExpr{Fn: &syntax.Ident{Name: hook, NamePos: at}, Lparen: at, Args: []syntax.Expr{x}, Rparen: at}
}

func hook(f func(*starlark.Thread, starlark.Value) (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin("", func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		return f(thread, args[0])
	})
}

// dotted stands in for the value before a dot.
type dotted struct {
	starlark.Value
	find func(starlark.Value, string) (starlark.Value, error)
}

func (d dotted) AttrNames() []string { return nil }

func (d dotted) Attr(name string) (starlark.Value, error) {
	found, err := d.find(d.Value, name)
	if found == nil && err == nil {
		err = fault.Errorf("%s has no .%s field or method", d.Type(), name).Hint("%s", Suggestion(d.Value, name))
	}
	return found, err
}

// operand stands in for one side of an operator that can build or read a large value.
type operand struct {
	starlark.Value
	thread *starlark.Thread
}

func (o operand) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if side == starlark.Right {
		return Binary(o.thread, op, other, o.Value)
	}
	return Binary(o.thread, op, o.Value, other)
}
