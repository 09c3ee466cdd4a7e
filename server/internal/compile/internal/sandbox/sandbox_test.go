package sandbox_test

import (
	"context"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// run returns what a function with this body returns. It leaves the thread few
// steps, so that running out of them is quick.
func run(ctx context.Context, body string) (string, error) {
	builtins := sandbox.Builtins()
	program, err := sandbox.Compile("test.star", []byte("def f():\n  "+strings.ReplaceAll(body, "\n", "\n  ")+"\nresult = f()"), builtins)
	if err != nil {
		return "", err
	}
	return sandbox.Run(ctx, func(thread *starlark.Thread) (string, error) {
		thread.Steps = sandbox.MaxSteps - 5_000_000
		globals, err := program.Init(thread, builtins)
		if err != nil {
			return "", err
		}
		return globals["result"].String(), nil
	})
}

func TestTheDialect(t *testing.T) {
	for body, want := range map[string]string{
		"d = {'items': 1, 'a': {'b': 2}}\nreturn d.items, d.a.b, len(d.items())":                               "(1, 2, 2)",
		"d = {'a': 1}\nreturn getattr(d, 'a'), getattr(d, 'b', 2), hasattr(d, 'b')":                            "(1, 2, False)",
		"a, (b, c) = 1, (2, 3)\nfor k, v in [(a, b)]: c += v\nreturn [(y, x) for x, y in [(a, c)]]":            "[(5, 1)]",
		"return 0o644, 0o2755, 644, 0x10":                                                                      `("0644", "2755", 644, 16)`,
		"return 1 + 2 * 3 + 4, 'a' + 'b' + 'c', '%d' % 1, [1] + [2], 2 * 'x', 7 % 4":                           `(11, "abc", "1", [1, 2], "xx", 3)`,
		"a = [1]\nb = a\na += [2]\nn = 2\nn *= 3\ns = 'x'\ns *= 2\nreturn b, n, s":                             `([1, 2], 6, "xx")`,
		"a, n = [[1], 2], 2\nreturn [1] in a, n not in a, n in {2: 0}, str(n) in '12', a == a[:], n < n":       "(True, False, True, True, True, False)",
		"def g(a, *b, **c): return b\ndef h(*, a): return a\nreturn g(1, 2), h(a = 'aa'.replace('a', 'b', 1))": `((2,), "ba")`,
		"a = [1]\na.extend([2])\nreturn a, '-'.join(['a', 'b']), '{}'.format(1), str([1])":                     `([1, 2], "a-b", "1", "[1]")`,
	} {
		if got, err := run(t.Context(), body); got != want || err != nil {
			t.Errorf("%s\ngot %s, %v; want %s", body, got, err, want)
		}
	}
}

func TestARunawayProgramIsRefused(t *testing.T) {
	const often = "\nfor i in range(99): "
	for body, want := range map[string]string{
		"for a in range(99999):\n  for b in range(99999): pass":    "more than 20000000 steps",
		"return [i * 'x' for i in range(999999)]":                  "more than 20000000 steps",
		"return 1" + strings.Repeat("+1", 9999):                    "nested too deeply",
		"t = 1" + often + "t = (t, t)\nreturn {t: 1}":              "more than 20000000 steps",
		"def pack(*a): return a\nt = 1" + often + "t = pack(t, t)": "more than 20000000 steps",
		"s = 'x' * 999999\ns.replace('x', s, 999999)":              "longer than 16 MiB",
		"('{0}' * 999999).format('x' * 999999)":                    "longer than 16 MiB",
		"('%(a)s' * 999999) % {'a': 'x' * 999999}":                 "longer than 16 MiB",
		"return f()":                                              "called recursively",
		"s = 'x'" + often + "s = s + s":                           "longer than 16 MiB",
		"s = 'x'" + often + "s += s":                              "longer than 16 MiB",
		"s = 'x'" + often + "s *= 9":                              "longer than 16 MiB",
		"s = 'x'" + often + "s = '%s%s' % (s, s)":                 "longer than 16 MiB",
		"s = 'x'" + often + "s = ''.join([s, s])":                 "longer than 16 MiB",
		"s = 'xx'" + often + "s = s.replace('x', s)":              "longer than 16 MiB",
		"l = ['x' * 999]\nfor i in range(50): l = [l, l]\nstr(l)": "longer than 16 MiB",
		"l = [1]" + often + "l.extend(l[:])":                      "more than 1048576 items",
		"return [0] * 999999999":                                  "more than 1048576 items",
		"return list(range(999999999))":                           "more than 1048576 items",
		"n = 3" + often + "n = n * n":                             "too large",
	} {
		if _, err := run(t.Context(), body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", body, err, want)
		}
	}
}

// Each of these walks a value that is small in memory and huge when written out, in one step.
func TestASharedValueCannotMakeOneStepEndless(t *testing.T) {
	const vast = "x = 'x' * 9999\nfor i in range(8): x = [x] * 99\ns = '%s'\n"
	const often = "t = 'x' * 9999\nfor i in range(60): "
	for _, body := range []string{
		vast + "x == x", vast + "x < x", vast + "x in [x]", vast + "x not in (x,)", vast + "[x].index(x)", vast + "[x].remove(x)",
		vast + "sorted([x, x])", vast + "max(x, x)", vast + "s %= x", vast + "s % x", vast + "'{a}'.format(a = x)", vast + "print(x)",
		often + "t = tuple([t, t])\n{t: 1}", often + "t = zip([t], [t])[0]\n{t: 1}",
	} {
		if _, err := run(t.Context(), body); err == nil || !strings.Contains(err.Error(), "written out, is longer than 16 MiB") {
			t.Errorf("%s\ngot %v", body, err)
		}
	}
}

func TestAPythonFeatureGetsItsStarlarkEquivalent(t *testing.T) {
	for body, want := range map[string]string{
		"if 1 is None: pass":  "write == None",
		"import os":           "load(",
		"from os import path": "load(",
		"try: pass":           "fail(",
		`return str(f"{1}")`:  "no f-strings",
		`return str("a" "b")`: "got string literal",
	} {
		if _, err := run(t.Context(), body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", body, err, want)
		}
	}
}
