package jinja_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"go.starlark.net/starlark"
	"pgregory.net/rapid"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile/internal/helpers"
	"suil.dev/suil/server/internal/compile/internal/jinja"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/problem"
)

// render renders one of the templates, with values given as a JSON object. It
// leaves the thread few steps, so that running out of them is quick.
func render(templates map[string]string, name, values string) (string, error) {
	extensions := jinja.Extensions{Helpers: helpers.Helpers(), Filters: helpers.AnsibleFilters(), Tests: helpers.AnsibleTests()}
	engine, thread := jinja.New(extensions), &starlark.Thread{Steps: sandbox.MaxSteps - 2_000_000}
	load := func(_, name string) (*jinja.Template, error) {
		source, ok := templates[name]
		if !ok {
			return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
		}
		return engine.Parse(name, source)
	}
	parsed, err := starlark.Call(new(starlark.Thread), extensions.Helpers["from_json"], starlark.Tuple{starlark.String(values)}, nil)
	if err != nil {
		return "", err
	}
	variables := starlark.StringDict{}
	for key, v := range parsed.(*starlark.Dict).Entries() {
		variables[string(key.(starlark.String))] = v
	}
	t, err := load("", name)
	if err != nil {
		return "", err
	}
	return t.Render(thread, load, variables)
}

func readCases(tb testing.TB, peer string) (templates map[string]string, values string) {
	tb.Helper()
	archive, err := txtar.ParseFile("testdata/" + peer + ".txtar")
	if err != nil {
		tb.Fatal(err)
	}
	templates = map[string]string{}
	for _, f := range archive.Files {
		switch dir, _, _ := strings.Cut(f.Name, "/"); dir {
		case "values.json":
			values = string(f.Data)
		case "lines", "refused":
			for i, line := range strings.Split(strings.TrimSpace(string(f.Data)), "\n") {
				templates[fmt.Sprintf("%s/%d", f.Name, i+1)] = line
			}
		default:
			templates[f.Name] = string(f.Data)
		}
	}
	return templates, values
}

// renderWith renders every template with jinja2 or ansible. A nil result is an error.
func renderWith(t *testing.T, peer string, templates map[string]string, values string) (results map[string]*string) {
	t.Helper()
	const python = "/usr/bin/python3"
	if err := exec.Command(python, "-c", "import "+peer).Run(); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs Debian's build of " + peer)
	}
	request, err := json.Marshal(map[string]any{"templates": templates, "values": values})
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(python, "testdata/render.py", peer)
	cmd.Env = []string{"HOME=" + t.TempDir(), "ANSIBLE_LOCAL_TEMP=" + t.TempDir(), "ANSIBLE_DEPRECATION_WARNINGS=false", "LANG=C.UTF-8"}
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), t.Output()
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &results)
	}
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestRendersAsItsPeersDo(t *testing.T) {
	for _, peer := range []string{"jinja2", "ansible"} {
		t.Run(peer, func(t *testing.T) {
			t.Parallel()
			templates, values := readCases(t, peer)
			compareWith(t, peer, templates, values)
		})
	}
}

func compareWith(t *testing.T, peer string, templates map[string]string, values string) {
	t.Helper()
	for name, want := range renderWith(t, peer, templates, values) {
		if strings.HasPrefix(name, "lib/") {
			continue
		}
		got, err := render(templates, name, values)
		if peer == "jinja2" && want != nil { // The ending is Ansible's.
			got, *want = strings.TrimRight(got, "\n"), strings.TrimRight(*want, "\n")
		}
		switch refused := strings.HasPrefix(name, "refused/"); {
		case refused != (want == nil):
			t.Errorf("%s: the case is wrong about whether %s refuses it", name, peer)
		case refused != (err != nil):
			t.Errorf("%s: got %q, %v", name, got, err)
		case !refused && got != *want:
			t.Errorf("%s (-%s +ours):\n%s", name, peer, cmp.Diff(*want, got))
		}
	}
}

func TestAnyDataIsLaidOutAsAnsibleDoes(t *testing.T) {
	t.Parallel()
	words := rapid.SampledFrom([]string{"a", "longer-word", "é", "🙂", " ", "  ", "\n", "\t", ":", ": ", "-", "#", "'", `"`, `\`, ",", "?", "[", "no", "~", "1.5", "22:22",
		"---", "2026-01-02", strings.Repeat("several words ", 5)})
	text := rapid.Map(rapid.SliceOfN(words, 0, 6), func(parts []string) string { return strings.Join(parts, "") })
	encode := func(v any) json.RawMessage { encoded, _ := json.Marshal(v); return encoded }
	var data func(depth int) *rapid.Generator[json.RawMessage]
	data = func(depth int) *rapid.Generator[json.RawMessage] {
		scalar := rapid.OneOf(rapid.Map(text, func(s string) json.RawMessage { return encode(s) }),
			rapid.SampledFrom([]json.RawMessage{[]byte("null"), []byte("true"), []byte("-3"), []byte("0.5"), []byte("1e20"), []byte("1000000.0")}))
		if depth == 0 {
			return scalar
		}
		return rapid.OneOf(scalar,
			rapid.Map(rapid.SliceOfN(data(depth-1), 0, 4), func(l []json.RawMessage) json.RawMessage { return encode(l) }),
			rapid.Map(rapid.MapOfN(text, data(depth-1), 0, 4), func(m map[string]json.RawMessage) json.RawMessage { return encode(m) }))
	}
	templates, values := map[string]string{}, map[string]json.RawMessage{}
	for i := range 150 {
		name := fmt.Sprint("v", i)
		values[name] = data(3).Example(i)
		templates[name] = strings.ReplaceAll("{{ V | to_yaml }}{{ V | to_nice_yaml }}{{ V | to_nice_yaml(2, width=20) }}{{ V | to_json }}{{ V | to_nice_json }}.", "V", name)
	}
	compareWith(t, "ansible", templates, string(encode(values)))
}

func TestDocumentedDifferencesAndAdditions(t *testing.T) {
	const values = `{"unset": null, "data": {"items": [1], "keys": 2}}`
	for source, want := range map[string]string{
		`{{ unset | default("x") }}`:                                    "x",
		`{{ a.b.c | default("x") }} {{ unset.b is defined }}`:           "x False",
		`{{ data.items }} {{ data.keys }} {{ data.items() | length }}`:  "[1] 2 2",
		`{{ [2, 1] | map("string") }}`:                                  "['2', '1']",
		`{{ regex_replace("a", "(.*)", "\\1:80") }}`:                    "a:80",
		`{{ "é1" | regex_findall("\\pL|[[:digit:]]") }}`:                "['é', '1']",
		`{{ ("a" * 9999 ~ "b") is match("(a+)+$") }}`:                   "False",
		`{{ "<é>" | tojson }}`:                                          `"<é>"`,
		`{{ [1, [2, [3]]] | flatten }} {{ "a b" | split }}`:             "[1, 2, 3] ['a', 'b']",
		`{{ 1 | ternary("y", "n") }} {{ 0 | mandatory }}`:               "y 0",
		`{{ "ab" is match("b") }} {{ "ab" is search("b") }}`:            "False True",
		`{{ "a" | hash("md5") == md5("a") }} {{ "a" | hash | length }}`: "True 40",
		"\ufeffa\r\n{% if 1 %}\r\nb{% endif %}":                         "a\nb",
	} {
		if got, err := render(map[string]string{"t": source}, "t", values); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestErrorsNameTheirPlaceAndCause(t *testing.T) {
	for source, want := range map[string]string{
		"{{ unset }}":                           "unset is undefined\n  hint: did you mean config.unset?",
		"#jinja2: lstrip_blocks = True\n":       "t:1:10: this is not an option",
		`{{ "ture" | bool }}`:                   "bool: the value is none of",
		`{{ {} | combine(1) }}`:                 "combine: got int, want a dict",
		`{{ [{"key": 1}] | items2dict }}`:       "an item's value is undefined",
		"a\n  {{ config.prot }}":                "t:2:13: config.prot is undefined",
		"{{ config.unset }}":                    "t:1:11: config.unset is None, which cannot be printed",
		`{{ "a" ~ config.unset }}`:              "t:1:8: None cannot be used as text",
		`{{ "a".upper }}`:                       "t:1:8: upper is a function",
		"{{ config.unset|mandatory }}":          "t:1:17: a mandatory value is not set",
		"\n{% for x in [] %}":                   `t:2:4: "for" has no "endfor"`,
		"{{ 1 | uper }}":                        `t:1:8: unknown filter "uper"`,
		`{% include "broken" %}`:                "broken:2:6: floored division by zero",
		`{{ "a:\n\tb: 1" | from_yaml }}`:        "a tab indents this line\n  hint: YAML is indented with spaces only",
		`{{ [{}] | map(attribute="a") }}`:       "an item's a is undefined",
		`{{ true | ternary(x, 1) }}`:            "x is undefined",
		`{{ "a" is match("(?<!b)a") }}`:         "(?<! is not supported",
		`{{ "a" is match("(a)\\1") }}`:          `\1 is not supported`,
		`{{ "a" is match("(\\w") }}`:            "missing closing ): `(\\w`",
		`{{ "a" | regex_replace("a", "\\0") }}`: `write \g<0> for the whole match`,
		"${#list[@]}":                           `t:1:2: "{#" starts a comment`,

		`{% include "t" %}`: "nested more than 100 levels",
		`{% extends "t" %}`: "nested more than 100 levels",
		"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}":                                                    "nested more than 100 levels",
		"{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}":                                            "nested more than 100 levels",
		"{% set l = [] %}{% do l.append(l) %}{{ l }}":                                                        "nested more than 100 levels",
		"{{ " + strings.Repeat("1+", 9999):                                                                   "more than 10000 words",
		"{{ config.unste }}":                                                                                 "config.unste is undefined\n  hint: did you mean .unset?",
		"{{ " + strings.Repeat("(", 999) + "}}":                                                              "nested more than 100 levels",
		"{% for a in range(999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}":                       "more than 20000000 steps",
		`{% set s = "x" * 99999 %}{% for a in range(999) %}{{ s }}{% endfor %}`:                              "longer than 16 MiB",
		`{% set n = namespace(s="x") %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}`:        "longer than 16 MiB",
		`{% set n = namespace(i=3) %}{% for a in range(99) %}{% set n.i = n.i * n.i %}{% endfor %}{{ n.i }}`: "too large",
		`{% set n = namespace(t=1) %}{% for a in range(99) %}{% set n.t = (n.t, n.t) %}{% endfor %}`:         "more than 20000000 steps",
		`{{ "x" * 999999999 }}`:                                                                              "longer than 16 MiB",
		`{{ range(999999999) }}`:                                                                             "more than 1048576 items",
		`{{ 9 ** 999999999 }}`:                                                                               "out of range",
	} {
		_, err := render(map[string]string{"t": source, "broken": "\n{{ 1 // 0 }}"}, "t", `{"config": {"unset": null}}`)
		if err == nil || !strings.Contains(fault.Text(err), want) {
			t.Errorf("%.80s: got %v, want %q", source, err, want)
		}
	}
}

func TestASharedValueCannotMakeOneStepEndless(t *testing.T) {
	const vast = `{% set n = namespace(x="x" * 9999) %}{% for a in range(8) %}{% set n.x = [n.x] * 99 %}{% endfor %}{% set x = n.x %}`
	for _, use := range []string{"x", "x == x", "x in [x]", "x is lt(x)", "[x, x] | sort", "[x, x] | max", "x | tojson", `"%s" % [x]`, "x | zip(x)"} {
		_, err := render(map[string]string{"t": vast + "\n{{ " + use + " }}"}, "t", "{}")
		if err == nil || !strings.HasPrefix(err.Error(), "t:2:") || !strings.Contains(err.Error(), "written out") {
			t.Errorf("%s: got %v", use, err)
		}
	}
}

func TestAnySequenceOfTokensRendersOrIsRefused(t *testing.T) {
	words := strings.Fields(`( ) [ ] { } , : . | ~ + - * ** // % == < = not in is if else and l d s n 0 -1 2.5 "%s" none
		sort map join batch first groupby unique sum round int indent default dictsort defined odd range items`)
	rapid.Check(t, func(t *rapid.T) {
		source := "{{ l | " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 8).Draw(t, "words"), " ") + " }}"
		if _, err := render(map[string]string{"t": source}, "t", `{"l": [1, "a"], "d": {"a": 1}, "s": "é", "n": 3}`); err != nil && !strings.HasPrefix(err.Error(), "t:1:") {
			t.Fatalf("%s: the error has no place: %v", source, err)
		}
	})
}

func FuzzRender(f *testing.F) {
	templates, values := readCases(f, "jinja2")
	for _, source := range templates {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		got, err := render(map[string]string{"t": source}, "t", values)
		lines := 1 + strings.Count(source, "\n") + strings.Count(source, "\r")
		if e, ok := errors.AsType[*problem.Error](err); err != nil && (!ok || e.Pos().File != "t" || e.Pos().Line > lines) {
			t.Fatalf("the error has no place in the template: %v", err)
		}
		if again, _ := render(map[string]string{"t": source}, "t", values); again != got {
			t.Fatalf("rendered %q, and then %q", got, again)
		}
		if !strings.ContainsAny(source, "\r\ufeff") && !strings.Contains(source, "endraw") {
			if got, err := render(map[string]string{"t": "{% raw %}" + source + "{% endraw %}"}, "t", "{}"); got != source || err != nil {
				t.Fatalf("a raw block gave %q, %v", got, err)
			}
		}
	})
}

func TestFiltersKnownFromAnsible(t *testing.T) {
	for expression, want := range map[string]string{
		`["Yes", "off", 1, false, none] | map("bool")`:                 "[True, False, True, False, False]",
		`[2, 1, 2] | union([1, "1", [3]])`:                             "[2, 1, '1', [3]]",
		`[3, 2, 1] | intersect([1, 3, 4])`:                             "[3, 1]",
		`[3, 2, 1] | difference([1, 4])`:                               "[3, 2]",
		`[1, 2] | zip(["a", "b"])`:                                     "[(1, 'a'), (2, 'b')]",
		`{"a": {"x": 1}} | combine({"a": {"y": 2} }, {"b": 3})`:        "{'a': {'y': 2}, 'b': 3}",
		`{"a": {"x": 1} } | combine({"a": {"y": 2} }, recursive=true)`: "{'a': {'x': 1, 'y': 2}}",
		`{"a": 1} | dict2items`:                                        "[{'key': 'a', 'value': 1}]",
		`[{"n": "a", "value": 1}] | items2dict(key_name="n")`:          "{'a': 1}",
		`{"b": {"c": 1}, "a": 2} | to_nice_yaml`:                       "a: 2\nb:\n    c: 1\n",
	} {
		if got, err := render(map[string]string{"t": "{{ " + expression + " }}"}, "t", "{}"); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", expression, got, err, want)
		}
	}
}
