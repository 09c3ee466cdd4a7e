package yamltree

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
)

func mergeAll(t rapid.TB, layers ...*Value) (merged *Value) {
	t.Helper()
	for _, layer := range layers {
		var err error
		if merged, err = Merge(merged, layer); err != nil {
			t.Fatal(err)
		}
	}
	return merged
}

func TestMerge(t *testing.T) {
	// Each case is layers, lowest first, and then the result.
	for name, c := range map[string]string{
		"one sub-key keeps the rest":   "{a: {x: 1, y: 2}} | {a: {y: 3, z: 4}} | {a: {x: 1, y: 3, z: 4}}",
		"lists concatenate":            "[a, b] | [a] | !append [c] | !append d | [a, b, a, c, d]",
		"empty changes nothing":        "{a: {x: 1}, b: [1], c: 1} | {a: ~, b: [], c: } | {a: {}} | ~ | {a: {x: 1}, b: [1], c: 1}",
		"empty text is a value":        `{a: x} | {a: ""} | {a: ""}`,
		"another shape replaces":       "{a: [1], b: 1, c: {x: 1}} | {a: 1, b: [2], c: [3]} | {a: 1, b: [2], c: [3]}",
		"replace":                      "{a: {x: 1}, b: [1], c: 1} | {a: !replace {y: !delete}, b: !replace [], c: !replace } | {a: {}, b: [], c: ~}",
		"delete a key":                 "{a: 1, b: 2} | {a: !delete, c: !delete} | {b: 2}",
		"delete keys":                  "{a: 1, b: 2, c: 3} | !delete [a, c, d] | {b: 2}",
		"delete across layers":         "[a, b] | [c, a] | !delete [a] | [d] | [b, c, d]",
		"delete by name":               "[{name: a}, {name: b}, {name: c}] | !delete [a, {name: c}] | [{name: b}]",
		"delete one item, add another": "[a, b] | [!delete a, c] | [b, c]",
		"a deleted item can return":    "[a] | !delete a | [a] | [a]",
		"merge by name":                "[{name: a, x: 1, l: [1]}, {name: b}] | !merge [{name: a, x: !delete, l: [2]}, {name: c}, {y: 1}] | [{name: a, l: [1, 2]}, {name: b}, {name: c}, {y: 1}]",
		"replace one item":             "[{name: a, x: 1}] | !merge [!replace {name: a, y: 2}] | [{name: a, y: 2}]",
		"tags with nothing below":      "{a: !merge [{name: x, y: !replace [1]}], b: !delete [c]} | {a: [{name: x, y: [1]}]}",
	} {
		texts := strings.Split(c, " | ")
		var layers []*Value
		for _, text := range texts[:len(texts)-1] {
			layers = append(layers, parse(t, text))
		}
		if got, want := flow(mergeAll(t, layers...)), texts[len(texts)-1]; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestMergeRefusesATagThatCannotWork(t *testing.T) {
	for _, c := range [][3]string{
		{"{a: 1}", "!append [b]", "!append needs a list below it"},
		{"[a]", "[!replace b]", "!replace does nothing on an item"},
		{"[{name: a}]", "[!merge {name: a, x: 1}]", "!merge does nothing on an item"},
		{"[{a: 1}]", "!delete [{a: 1}]", "!delete cannot tell what to remove"},
	} {
		if _, err := Merge(parse(t, c[0]), parse(t, c[1])); err == nil || !strings.Contains(fault.Text(err), c[2]) {
			t.Errorf("%s over %s: %v", c[1], c[0], err)
		}
	}
}

// layers draws data of one shape, as a schema would have it: under m a map, under
// l a list of words, under n a list of named maps, and under s a word.
func layers(depth int, tagged bool) *rapid.Generator[*Value] {
	word := rapid.Map(rapid.SampledFrom([]string{"a", "b", "c"}), func(s string) *Value { return NewText(problem.Pos{}, s) })
	return rapid.Custom(func(t *rapid.T) *Value {
		var entries []Entry
		for _, key := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"m", "l", "n", "s"}), rapid.ID).Draw(t, "keys") {
			v, tags := &Value{}, []Tag{"", "", TagReplace}
			switch {
			case rapid.IntRange(0, 5).Draw(t, "empty") == 0:
				tags = append(tags, TagDelete)
			case key == "s":
				v = word.Draw(t, "word")
			case key == "l":
				v, tags = NewList(problem.Pos{}, rapid.SliceOfN(word, 0, 3).Draw(t, "words")), append(tags, TagAppend, TagDelete)
			case depth > 0 && key == "m":
				v = layers(depth-1, tagged).Draw(t, "map")
			case depth > 0:
				named := layers(depth-1, tagged).Draw(t, "item").Entries
				named = append(named, Entry{Key: "name", Value: word.Draw(t, "name")})
				v, tags = NewList(problem.Pos{}, []*Value{NewMap(problem.Pos{}, named)}), append(tags, TagMerge, TagDelete)
			}
			if tagged {
				v = v.WithTag(rapid.SampledFrom(tags).Draw(t, "tag"))
			}
			entries = append(entries, Entry{Key: key, Value: v})
		}
		return NewMap(problem.Pos{}, entries)
	})
}

func TestUntaggedLayersMergeTheSameInAnyGrouping(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := rapid.SliceOfN(layers(2, false), 3, 3).Draw(t, "layers")
		if left, right := flow(mergeAll(t, l...)), flow(mergeAll(t, l[0], mergeAll(t, l[1], l[2]))); left != right {
			t.Fatalf("%s\n%s", left, right)
		}
	})
}

func TestMergeLaws(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		below := mergeAll(t, rapid.SliceOfN(layers(2, true), 1, 3).Draw(t, "below")...)
		above := layers(2, true).Draw(t, "above")
		before := flow(below) + flow(above)
		merged := mergeAll(t, below, above)

		if flow(below)+flow(above) != before {
			t.Fatal("merging changed a layer")
		}
		if strings.Contains(flow(merged), "!") {
			t.Fatalf("a tag is left in %s", flow(merged))
		}
		if flow(mergeAll(t, below, above.WithTag(TagReplace))) != flow(mergeAll(t, above)) {
			t.Fatal("!replace let something through")
		}
		for _, e := range below.Entries {
			if above.Get(e.Key) == nil && merged.Get(e.Key) != e.Value {
				t.Fatalf("%s was not mentioned, but is not shared", e.Key)
			}
		}

		want := texts(below.Get("l"))
		switch said := above.Get("l"); {
		case said == nil:
		case said.Tag == TagDelete:
			want = slices.DeleteFunc(want, func(s string) bool { return said.IsNull() || slices.Contains(texts(said), s) })
		case said.Tag == TagReplace:
			want = texts(said)
		default:
			want = append(want, texts(said)...)
		}
		if got := texts(merged.Get("l")); !slices.Equal(got, want) {
			t.Fatalf("list %v, want %v", got, want)
		}
	})
}

func texts(list *Value) (texts []string) {
	for _, item := range list.AsList() {
		texts = append(texts, item.Text)
	}
	return texts
}
