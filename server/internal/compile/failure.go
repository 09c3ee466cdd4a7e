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
	"suil.dev/suil/server/internal/compile/internal/jinja"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/problem"
)

// failure is why an evaluation stopped. Its text may hold a secret.
type failure struct {
	pos        problem.Pos
	text, hint string
	// certain says that no other secret or answer would have avoided it.
	certain bool
}

func (f *failure) Error() string { return f.problem().Error() }
func (f *failure) Unwrap() error { return f.problem() }

func (f *failure) problem() *problem.Error {
	return problem.Errorf(f.pos, "%s", f.text).Hint("%s", f.hint)
}

func (f *failure) warning(why string) error { return problem.Warnf(f.pos, "%s: %s", why, f.text) }

// misspelled reports whether the failure looks like a wrong name, not a wrong value.
func (f *failure) misspelled() bool {
	return slices.ContainsFunc([]string{" has no .", " is undefined", "there is no file "}, func(s string) bool {
		return strings.Contains(f.text, s)
	})
}

// RanAway reports whether a module used up its steps, time or memory. It would
// take as long to do so again on each further node.
func RanAway(err error) bool {
	found, ok := errors.AsType[*problem.Error](err)
	return ok && slices.ContainsFunc(found.Problems, func(p *suilv1.Problem) bool { return sandbox.RanAway(p.GetMessage()) })
}

// locate finds the innermost place of an error from Starlark, or else takes the fallback.
func locate(err error, fallback problem.Pos) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if e, ok := errors.AsType[*jinja.Error](err); ok {
		return &failure{pos: problem.Pos{File: e.File, Line: e.Line, Column: e.Column}, text: e.Message}
	}
	if e, ok := errors.AsType[*problem.Error](err); ok { // in a file that this one loads
		p, at := e.Problems[0], e.Problems[0].GetPosition()
		return &failure{pos: problem.Pos{File: at.GetFile(), Line: int(at.GetLine()), Column: int(at.GetColumn())}, text: p.GetMessage(), hint: p.GetHint()}
	}
	f := &failure{pos: fallback, text: err.Error(), hint: fault.HintOf(err)}
	if e, ok := errors.AsType[*starlark.EvalError](err); ok {
		for _, frame := range e.CallStack {
			if frame.Pos.Line > 0 {
				f.pos = position(frame.Pos)
			}
		}
	}
	f.text = strings.TrimPrefix(strings.TrimPrefix(f.text, "fail: "), "Starlark computation cancelled: ")
	return f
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
