package phrase

import (
	"strconv"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestWording(t *testing.T) {
	list := &suilv1.Value{Kind: &suilv1.Value_ListValue{ListValue: &suilv1.ValueList{Items: []*suilv1.Value{
		{Kind: &suilv1.Value_IntValue{IntValue: 80}}, {Kind: &suilv1.Value_StringValue{StringValue: "80"}}, {},
	}}}}
	ports := &suilv1.Value{Kind: &suilv1.Value_MapValue{MapValue: &suilv1.ValueMap{Entries: []*suilv1.Entry{{Key: "ports", Value: list}}}}}
	for _, c := range []struct{ got, want string }{
		{Clip("abc", 3), "abc"},
		{Clip("aé", 2), "a…"},
		{Some([]string{"a", "b"}, 2), "a, b"},
		{Some([]string{"a", "b"}, 5), "a, b and 3 more"},
		{ShellWords("rm", "", "it's", "/a b"), `rm '' 'it'\''s' '/a b'`},
		{Hunks("--- a\n+++ b\n@@ -1 +1 @@\n-x\n"), "@@ -1 +1 @@\n-x\n"},
		{Literal(ports, strconv.Quote, func(*suilv1.Value) string { return "null" }), `{"ports": [80, "80", null]}`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestParseResourceReadsOnlyWhatResourceWrites(t *testing.T) {
	for text, want := range map[string]bool{"file[/a[1]]": true, "file[]": true, "file": false, "file[/a": false, "file]": false} {
		if id, ok := ParseResource(text); ok != want || ok && Resource(id) != text {
			t.Errorf("%s gives %v, %t", text, id, ok)
		}
	}
}
