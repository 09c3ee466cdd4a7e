package sandbox

import (
	"go.starlark.net/resolve"
	"go.starlark.net/syntax"
)

// Usage is what a program does with one of its global functions.
type Usage struct {
	// Used says that the program names it again, other than in a call of print.
	Used bool
	// Procedure says that its def returns no value.
	Procedure bool
}

// UsageOf returns the usage of a global in a program that compiles.
func UsageOf(source []byte, global string) (u Usage) {
	tree, err := parse("", source)
	if err != nil || resolve.File(tree, func(string) bool { return false }, func(string) bool { return true }) != nil {
		return u
	}
	mentions := 0
	syntax.Walk(tree, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CallExpr:
			return !names(n.Fn, "print", resolve.Universal)
		case *syntax.DefStmt:
			u.Procedure = u.Procedure || names(n.Name, global, resolve.Global) && !returnsValue(n)
		case *syntax.Ident:
			if names(n, global, resolve.Global) {
				mentions++
			}
		}
		return true
	})
	u.Used = mentions > 1
	return u
}

// names reports whether an expression is that name, bound in that scope.
func names(x syntax.Expr, name string, scope resolve.Scope) bool {
	id, ok := x.(*syntax.Ident)
	if !ok || id.Name != name {
		return false
	}
	binding, ok := id.Binding.(*resolve.Binding)
	return ok && binding.Scope == scope
}

func returnsValue(def *syntax.DefStmt) (found bool) {
	syntax.Walk(def, func(n syntax.Node) bool {
		statement, ok := n.(*syntax.ReturnStmt)
		found = found || ok && statement.Result != nil
		return !found
	})
	return found
}
