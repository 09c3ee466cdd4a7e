package yamltree_test

import (
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

func TestAnyTextIsFormattedSafelyAndReadsBack(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"a", "0644", "1", "true", "null", "~", " ", "\t", "\n", "\r", "#", ": ", "- ", "-]", " -,", "---", "...", "<<", "'", `"`, `\`, "|", "&", "*", "!",
		"{{ x }}", "!ENC[YQ==]", "ENC[AGE," + secret.Signature + "]", `\ud83d\ude00`, "é", "😀", "\xff", "\x00", "\x1b[2J", "\u00a0", "\u0085", "\u2028", "\u202e", "\ufdd0", "\ufeff", "\ue000", "\n", " \n",
	}
	anyText := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		var nowhere problem.Pos
		want := anyText.Draw(t, "text")
		key := anyText.Filter(func(s string) bool {
			return strings.ToValidUTF8(s, "") == s && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) })
		}).Draw(t, "key")
		text := yamltree.NewText(nowhere, want)
		inner := yamltree.NewMap(nowhere, []yamltree.Entry{{Key: key, Value: text}})
		formatted, err := yamltree.Format(yamltree.NewMap(nowhere, []yamltree.Entry{{Key: "list", Value: yamltree.NewList(nowhere, []*yamltree.Value{text, inner})}}))
		if err != nil {
			t.Fatalf("%v:\n%s", err, formatted)
		}
		if strings.ContainsFunc(string(formatted), func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }) {
			t.Fatalf("%q is not safe for a terminal", formatted)
		}
		read, err := yamltree.Parse("a.yaml", formatted)
		if err != nil {
			t.Fatal(err)
		}
		for _, got := range []*yamltree.Value{read.Get("list").Items[0], read.Get("list").Items[1].Get(key)} {
			if !got.Is(yamltree.Scalar) || got.Text != want {
				t.Fatalf("%q reads back as %+v, want %q", formatted, got, want)
			}
		}
	})
}

func TestAFileWithOddBlanksIsStillABlock(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"\na\n", " a\nb\n", "a \nb\n", "a\n\n", "a\n\tb"} {
		got, err := yamltree.Format(yamltree.NewMap(problem.Pos{}, []yamltree.Entry{{Key: "content", Value: yamltree.NewText(problem.Pos{}, text)}}))
		if err != nil || !strings.HasPrefix(string(got), "content: |") {
			t.Errorf("%q is written %q, %v", text, got, err)
		}
	}
}

func TestFormatKeepsTagsLookupsAndTypes(t *testing.T) {
	t.Parallel()
	const file = `a: !replace [x, "1", 1]
b: !LOOKUP
  field: vars.address
c: !!float 0.00001
d: null
e: !delete null
f: !replace "7"
g: |
  one
  	two
h: {}
`
	v, err := yamltree.Parse("a.yaml", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := yamltree.Format(v); err != nil || strings.ReplaceAll(string(got), "'", `"`) != file {
		t.Errorf("got %v:\n%s\nwant:\n%s", err, got, file)
	}
}
