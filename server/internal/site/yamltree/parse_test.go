package yamltree

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// flow prints a tree on one line, with quotes on what is text for certain.
func flow(v *Value) string {
	var parts []string
	switch {
	case v == nil:
		return "gone"
	case v.Tag != "":
		return string(v.Tag) + " " + flow(v.WithTag(""))
	case v.Kind == Null:
		return "~"
	case v.Kind == Secret:
		return "secret"
	case v.Kind == Scalar && v.Quoted:
		return fmt.Sprintf("%q", v.Text)
	case v.Kind == Scalar:
		return v.Text
	case v.Kind == List:
		for _, item := range v.Items {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	for _, e := range v.Entries {
		parts = append(parts, e.Key+": "+flow(e.Value))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func parse(t rapid.TB, text string) *Value {
	t.Helper()
	v, err := Parse("a.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return v
}

func newSecret(t rapid.TB, plaintext string) (ciphertext string, keys *secret.Keys) {
	t.Helper()
	key, _, err := secret.GenerateKey()
	if err == nil {
		keys, err = secret.LoadKeys(key, "")
	}
	if err == nil {
		ciphertext, err = secret.Encrypt([]byte(plaintext), keys.Recipients())
	}
	if err != nil {
		t.Fatal(err)
	}
	return ciphertext, keys
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "name: café 🙂\ntext: |\n  one\n  two\nlist: [1.10, no]\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, data := range map[string][]byte{
		"a BOM":             []byte("\uFEFF" + clean),
		"CRLF":              []byte(crlf),
		"CR":                []byte(strings.ReplaceAll(clean, "\n", "\r")),
		"UTF-16LE":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(crlf))),
		"UTF-16BE":          must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(clean))),
		"document markers":  []byte("# head\n---\n" + clean + "...\n"),
		"a directive":       []byte("%YAML 1.2\n---\n" + clean),
		"an empty second":   []byte(clean + "---\n# nothing\n"),
		"no final newline":  []byte(strings.TrimSpace(clean)),
		"tabs after colons": []byte(strings.ReplaceAll(clean, ": ", ":\t")),
		"a blank with tabs": []byte(clean + "\t\n\t# note\n"),
	} {
		if diff := cmp.Diff(flow(parse(t, clean)), flow(parse(t, string(data)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if text, err := Decode("a.yaml", data); err != nil || string(input.EncodeLike(data, []byte(text))) != string(data) {
			t.Errorf("%s does not encode back: %v", name, err)
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "~",
		`[!!null "", !!null ~, !!null 'null']`:   "[~, ~, ~]",
		`[tar, -, [-,-,-], {a: -}, "x -, y", -]`: `[tar, -, [-, -, -], {a: -}, "x -, y", -]`,
		`a: ["\ud83d\uDE00", '\ud83d\ude00', \ud83d\ude00, "\\\ud83d\ude00"]`: `{a: ["😀", "\\ud83d\\ude00", \ud83d\ude00, "\\😀"]}`,
		`[127.0.0.1, ::1, ?x, {url: http://x/a?b=c}, "a\/b"]`:                 `[127.0.0.1, ::1, ?x, {url: http://x/a?b=c}, "a/b"]`,
		"a: |\n  \tx\n\t\n  y\n":                                   `{a: "\tx\n\ny\n"}`,
		"# a comment\n---\n":                                       "~",
		"{no: ~, 22: null, null: 'null'}":                          `{no: ~, 22: ~, null: "null"}`,
		"[!!str 1, !!int '2', !!binary /w==]":                      `["1", 2, "\xff"]`,
		"{a: !delete, b: [!delete], c: !delete}":                   "{a: !delete ~, b: [!delete ~], c: !delete ~}",
		"a: say '!delete,' and ENC[x] # ENC[":                      "{a: say '!delete,' and ENC[x]}",
		"a: &x {p: 1, q: 2}\nb: {q: 3, <<: *x, r: 4}":              "{a: {p: 1, q: 2}, b: {q: 3, p: 1, r: 4}}",
		"- &x {p: 1}\n- &y {p: 2, q: 2}\n- {<<: [*x, *y]}\n- '<<'": `[{p: 1}, {p: 2, q: 2}, {p: 1, q: 2}, "<<"]`,
	} {
		if got := flow(parse(t, text)); got != want {
			t.Errorf("%q reads as %s, want %s", text, got, want)
		}
	}
}

func TestEverySpellingOfASecret(t *testing.T) {
	ciphertext, keys := newSecret(t, "hunter2")
	fill := strings.NewReplacer("$$", ciphertext, "$1", ciphertext[:50], "$2", ciphertext[50:]).Replace
	for _, text := range []string{
		"a: !ENC[$$]", "a: !ENC[$$] # note", "a: ENC[AGE,$$]", "a: '!ENC[$$]'", `a: "ENC[AGE,$$]"`, "a: !ENC $$",
		"{a: !ENC[$$]}", "{a: !ENC[$$], b: 1}", "{a: ENC[AGE,$$],b: 1}", "{b: [&s !ENC[$$],x], a: *s}",
		"a: >\n  !ENC[$1\n  $2]\n", "a: |-\r\n  ENC[AGE,$1\r\n  $2]\r\n", "a: !ENC[$1\n  $2]", "a: !ENC |\n  $1\n  $2\n",
		"a: \"!ENC[$1\\\n  $2]\"", "a: !replace '!ENC[$$]'",
	} {
		if got, err := parse(t, fill(text)).Get("a").Reveal(keys); got != "hunter2" {
			t.Errorf("%q: %q, %v", text, got, err)
		}
		spans, err := Secrets("a.yaml", fill(text))
		if err != nil || len(spans) != 1 {
			t.Fatalf("%q: spans %v, %v", text, spans, err)
		}
		emptied := fill(text)[:spans[0].Start] + "&s x" + fill(text)[spans[0].End:]
		if got := flow(parse(t, emptied).Get("a")); got != "x" {
			t.Errorf("%q: without its span it is %q", text, emptied)
		}
	}
	if got := parse(t, fill("{a: !ENC[$$], b: 1}")).Get("b").Pos.Column; got != len(ciphertext)+16 {
		t.Errorf("the value after a secret is at column %d", got)
	}
	_, err := parse(t, fill("\na: !ENC[$$]")).Get("a").Reveal(nil)
	if !errors.Is(err, secret.ErrNoKey) || !strings.HasPrefix(fault.Text(err), "a.yaml:2:4: ") {
		t.Errorf("without a key: %v", err)
	}
}

func TestMistakesAreNamedWithTheirPlace(t *testing.T) {
	ciphertext, _ := newSecret(t, "x")
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	nested := func(depth int, inner string) string {
		return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
	}
	for _, c := range []struct{ text, want string }{
		{"users:\n- name: a\n  uid: 1\n  name: b\n", `a.yaml:4:3: duplicate key "name", first at line 2, column 3`},
		{"a:\n  b: 1\n\tc: 2\n", "a.yaml:3:1: a tab indents this line"},
		{"a:\n\tb: 1\n", "a.yaml:2:1: a tab indents this line"},
		{"a: 1\n---\nb: 2\n", "a.yaml:2:1: a second document"},
		{"a:\n  b: 1\n  c:\n    - x\n   d: 2\ne: 3\n", "a.yaml:5:4: invalid YAML"},
		{"a: [1,\n  2]\nb: [1, 2\n", "a.yaml:3:4: invalid YAML"},
		{"a: {b: !replace[c]}", `a.yaml:1:8: !replace needs a space before "["`},
		{"a: 1\nb: 'open\nc: 3\n", "a.yaml:2:4: invalid YAML"},
		{"a: 1\nb: *nowhere\nc: 3\n", "a.yaml:2:4: invalid YAML: unknown anchor"},
		{"a: 1\nb\nc: 3\n", "a.yaml:2:1: invalid YAML: could not find expected ':'"},
		{"a: 'x'# note", "a.yaml:1:7: invalid YAML: found a comment without preceding whitespace\n  hint: put a space"},
		{"a: !hunter{2}", "a.yaml:1:4: unknown tag\n"},
		{"a: 1\n<<<<<<< HEAD\nb: 2\n=======\n", "a.yaml:2:1: a merge conflict"},
		{"a: 1\nb: caf\xe9\n", "a.yaml:2:7: byte 0xE9 is not UTF-8"},
		{"a: \x1b[0m", "a.yaml:1:4: character U+001B"},
		{"\xff\xfea\x00:", "a.yaml: the file starts as UTF-16"},
		{"\xff\xfea\x00\x00\xd8b\x00", "a.yaml: the file starts as UTF-16"},
		{"a\x00:\x00", "a.yaml: the file has NUL bytes: it is binary, or UTF-16 with no byte order mark\n  hint: save it as UTF-8"},
		{"a:\n\u00a0\u00a0b: 1\n", "a.yaml:2:1: a no-break space"},
		{"a: 1\nb:\u00a02\nc: 3\n", "a.yaml:2:3: a no-break space"},
		{"a:\n  b:\u00a02\n", "a.yaml:2:3: a no-break space"},
		{"```yaml\na: 1\n```\n", "a.yaml:1:1: a Markdown fence"},
		{"a: {{ b }}", "a.yaml:1:5: a key must be text"},
		{"a: &x [*x]", "a.yaml:1:8: alias *x is inside"},
		{"a: {<<: 1}", `a.yaml:1:9: "<<" takes a map`},
		{"a: !lookup {}", "a.yaml:1:4: unknown tag !lookup\n  hint: did you mean \"!LOOKUP\"?"},
		{"a: !!null x", "a.yaml:1:4: !!null takes no value"},
		{"a: !!int 1.5", "a.yaml:1:4: !!int takes a whole number"},
		{"a: !!str [b]", "a.yaml:1:4: !!str takes text"},
		{"a: !!set {b}", "a.yaml:1:4: the tag !!set is not supported\n  hint: write a list"},
		{"a: !!timestamp 2024-01-02", "a.yaml:1:4: the tag !!timestamp is not supported\n  hint: remove the tag"},
		{"a: [b, - ]", "a.yaml:1:8: invalid YAML: did not find expected node content\n  hint: a \"-\" and a space"},
		{"a: -", "a.yaml:1:4: invalid YAML: block sequence entries are not allowed in this context\n  hint: a \"-\" and a space"},
		{`a: "C:\Users\x"`, "a.yaml:1:9: invalid YAML: did not find expected hexadecimal number\n  hint: between double quotes a backslash"},
		{`a: "\ud83d"`, "a.yaml:1:7: invalid YAML: found invalid Unicode character escape code\n  hint: between double quotes"},
		{"a: !hunter2", "a.yaml:1:4: unknown tag\n"},
		{"a: !replace[]", `a.yaml:1:4: !replace needs a space before "["`},
		{"a: !LOOKUP vars.x", "a.yaml:1:4: !LOOKUP takes a map"},
		{"!delete a: 1", "a.yaml:1:1: !delete is on a key"},
		{"a: !DEC 'x'", "a.yaml:1:4: !DEC marks a secret that is not encrypted"},
		{"a: !ENC[aGVsbG8=]", "a.yaml:1:4: the secret is not the base64 of a binary age file"},
		{"a: !ENC[" + ciphertext[:80] + "]", "a.yaml:1:4: the secret is cut short"},
		{"a: !ENC[" + ciphertext, "a.yaml:1:4: the secret is not valid base64, or lacks"},
		{"a: ENC[PKCS7,aGVsbG8=]", "a.yaml:1:4: the secret was made by hiera-eyaml"},
		{"a: ENC[AES256_GCM,data:abc,type:str]", "a.yaml:1:4: the secret was made by SOPS"},
		{"a: !vault |\n  $ANSIBLE_VAULT;1.1", "a.yaml:1:4: !vault marks a secret of Ansible Vault"},
		{"<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> b\n", "a.yaml:1:1: a merge conflict"},
		{"a: pw=!ENC[" + ciphertext + "]", "a.yaml:1:4: a secret inside other text"},
		{"!ENC[" + ciphertext + "]: 1", "a.yaml:1:1: a secret cannot be a key"},
		{bomb, "a.yaml:7:10: with its aliases expanded"},
		{nested(101, ""), "a.yaml:1:101: values are nested more than 100 deep"},
		{"- &a " + nested(60, "") + "\n- " + nested(60, "*a"), "a.yaml:2:63: values are nested"},
		{nested(20_000, ""), "a.yaml: values are nested"},
		{strings.Repeat("#", MaxFileSize+1), "a.yaml: the file is larger than 4 MiB"},
	} {
		if _, err := Parse("a.yaml", []byte(c.text)); err == nil || !strings.HasPrefix(fault.Text(err), c.want) {
			t.Errorf("%.60q:\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestReadFileTakesEitherExtensionButNotBoth(t *testing.T) {
	fsys := fstest.MapFS{"a.yml": {Data: []byte("x")}, "b.yml": {}, "b.yaml": {}}
	if v, err := ReadFile(fsys, "a.yaml", "m"); err != nil || v.Pos.String() != "m/a.yml:1:1" {
		t.Errorf("a: %v, %v", v, err)
	}
	if _, err := ReadFile(fsys, "b.yaml", "m"); err == nil || !strings.HasPrefix(fault.Text(err), "m/b.yml: m/b.yaml exists too") {
		t.Errorf("b: %v", err)
	}
	if v, err := ReadFile(fsys, "c.yaml", "m"); v != nil || err != nil {
		t.Errorf("c: %v, %v", v, err)
	}
}

func FuzzParse(f *testing.F) {
	ciphertext, _ := newSecret(f, "x")
	for _, seed := range []string{
		"a: &x {b: [1, !delete], <<: {c: !merge [{name: d}]}}\ne: *x\n", "a: !LOOKUP {field: b}\n---\n", "\xff\xfea\x00",
		"a: !replace {b: !append [c], d: !delete [e]}\nf: !merge [{name: g, h: !delete}, !delete i]\nj: [!LOOKUP {k: l}, !!binary aGk=]",
		"- &a !DEC \"x\\\"\" # c\r\n- !DEC >- # d\n  é\n- {!DEC 'y''': !DEC z}", "{a: !ENC[" + ciphertext + "]}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Parse("a.yaml", data)
		if e, ok := errors.AsType[*problem.Error](err); err != nil && (!ok || e.Problems[0].GetPosition().GetFile() != "a.yaml") {
			t.Fatalf("an error with no place: %v", err)
		}
		layer := v.Expand(func(*Value) *Value { return nil })
		before := flow(layer)
		once, onceErr := Merge(nil, layer)
		twice, _ := Merge(once, layer)
		twice.Walk(func(v *Value) {
			if v.Tag != "" || v.Kind == Lookup {
				t.Fatalf("a tag is left in %s", flow(twice))
			}
		})
		if flow(layer) != before {
			t.Fatalf("merging changed the layer %s to %s", before, flow(layer))
		}
		if again, err := Merge(nil, once); onceErr == nil && (err != nil || flow(again) != flow(once)) {
			t.Fatalf("%s merged again is %s, %v", flow(once), flow(again), err)
		}
		if text, decodeErr := Decode("a.yaml", data); decodeErr == nil {
			checkSpans(t, text, v)
		}
	})
}

// checkSpans checks that the spans of a file are in order, and cover each secret of its value.
func checkSpans(t *testing.T, text string, v *Value) {
	t.Helper()
	spans, _ := Secrets("a.yaml", text)
	end, found := 0, map[string]bool{}
	for _, s := range spans {
		if s.Start < end || s.End < s.Start {
			t.Fatalf("spans overlap: %v", spans)
		}
		end, found[s.Text] = s.End, true
	}
	v.Walk(func(v *Value) {
		if v.Kind == Secret && !found[v.Text] {
			t.Fatalf("the secret at %s has no span, so a rotation would miss it", v.Pos)
		}
	})
}

func TestJSONIsReadWithAllItsEscapes(t *testing.T) {
	got := parse(t, "{\n\t"+`"a": "\/x \\/ \ud83d\ude00 \u00e9 \" \n"`+"\n}").Get("a").Text
	if want := "/x \\/ 😀 é \" \n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
