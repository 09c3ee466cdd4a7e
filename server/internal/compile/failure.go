package compile

import (
	"errors"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/problem"
)

// failure is why a module's function stopped. Its message and its hint may hold a
// secret, so it must pass through [evaluation.redact] before it is reported.
type failure struct {
	*cause
	// certain says that no other secret or probe answer would have avoided it.
	certain bool
}

// certainError marks an error that makes its failure certain.
type certainError struct{ error }

func (e certainError) Unwrap() error { return e.error }

// cause renames the embedded type, whose own name would hide its Error method.
type cause = problem.Error

func (f *failure) Unwrap() error { return f.cause }

func (f *failure) warning(why string) error {
	return problem.Warnf(f.Pos(), "%s: %s", why, f.Message()).Hint("%s", fault.HintOf(f))
}

// misspelled reports whether the failure looks like a wrong name, not a wrong value.
func (f *failure) misspelled() bool {
	return slices.ContainsFunc([]string{" has no .", " is undefined", "there is no file "}, func(s string) bool {
		return strings.Contains(f.Message(), s)
	})
}

// OverLimit reports whether a module hit its limit on steps, time or memory. Callers stop then,
// since every further node would take as long to fail.
func OverLimit(err error) bool {
	found, ok := errors.AsType[*problem.Error](err)
	return ok && slices.ContainsFunc(found.Problems, func(p *suilv1.Problem) bool { return sandbox.OverLimit(p.GetMessage()) })
}

// locate gives an error from Starlark the innermost position that is known, or else pos.
func locate(err error, pos problem.Pos) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	_, certain := errors.AsType[certainError](err)
	if e, ok := errors.AsType[*problem.Error](err); ok { // from a template, or a loaded file
		return &failure{cause: e, certain: certain}
	}
	if e, ok := errors.AsType[*starlark.EvalError](err); ok {
		for _, frame := range e.CallStack {
			if frame.Pos.Line > 0 {
				pos = position(frame.Pos)
			}
		}
	}
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "fail: "), "Starlark computation cancelled: ")
	return &failure{cause: problem.Errorf(pos, "%s", message).Hint("%s", fault.HintOf(err)), certain: certain}
}

func syntaxProblems(err error, known []string) error {
	if e, ok := errors.AsType[syntax.Error](err); ok {
		return problem.Errorf(position(e.Pos), "%s", e.Msg)
	}
	list, ok := errors.AsType[resolve.ErrorList](err)
	if !ok {
		return err
	}
	var problems problem.List
	for _, e := range list {
		p := problem.Errorf(position(e.Pos), "%s", e.Msg)
		if name, ok := strings.CutPrefix(e.Msg, "undefined: "); ok && !strings.Contains(name, " ") {
			p = p.Suggest(name, known)
		}
		problems.Add(p)
	}
	return problems.Err()
}

func position(p syntax.Position) problem.Pos {
	return problem.Pos{File: p.Filename(), Line: int(p.Line), Column: int(p.Col)}
}

// caller returns where the builtin that is running was called.
func caller(thread *starlark.Thread) problem.Pos {
	for depth := range thread.CallStackDepth() {
		if at := thread.CallFrame(depth).Pos; at.Line > 0 {
			return position(at)
		}
	}
	return problem.Pos{}
}
