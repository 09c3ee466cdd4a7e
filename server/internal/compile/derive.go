package compile

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/secret"
)

const defaultDerivedLength = 32

// derive is the builtin derive(secret, *names, length = 32). Unlike other helpers it knows of
// the evaluation, since a node may print its result apart from the text that a module put it in.
func derive(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	length := defaultDerivedLength
	if err := starlark.UnpackArgs(b.Name(), nil, kwargs, "length?", &length); err != nil {
		return nil, err
	}
	source, names, err := deriveArguments(args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.Name(), err)
	}
	derived, err := secret.Derive(source, names, length)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.Name(), err)
	}
	switch e, ok := thread.Local(evaluationKey).(*evaluation); {
	case !ok: // The top level of a program has no secrets.
	case e.typer != e.build.vault.hidden:
		e.build.plaintexts[derived] = true
	case digestText.MatchString(source): // A stand-in that is shown must not pass for the real password.
		derived = secret.Digester{}.Digest(derived)
	}
	return starlark.String(derived), sandbox.Charge(thread, starlark.String(derived))
}

func deriveArguments(args starlark.Tuple) (source string, names []string, _ error) {
	if len(args) == 0 {
		return "", nil, errors.New("missing argument for secret")
	}
	if err := sandbox.CheckSize(args); err != nil {
		return "", nil, err
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case starlark.String:
			texts[i] = string(arg)
		case starlark.Bytes:
			texts[i] = string(arg)
		case starlark.Int:
			texts[i] = arg.String()
		default:
			return "", nil, fmt.Errorf("argument %d is a %s, not a string or an integer", i+1, arg.Type())
		}
	}
	return texts[0], texts[1:], nil
}
