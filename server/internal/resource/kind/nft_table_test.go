package kind

import (
	"fmt"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// These cases are not in testdata, where they would have to quote the table's unit.
func TestATableWhoseUnitIsInPlace(t *testing.T) {
	const (
		script = `table inet t {\n# }\n}\n`
		saved  = `table inet t\ndelete table inet t\n` + script
		load   = `load_nft_table {family: "inet" name: "t" script: "` + script + `"}`
	)
	content := &suilv1.Entry{Key: "content", Value: &suilv1.Value{Kind: &suilv1.Value_StringValue{StringValue: "# }"}}}
	for _, c := range []*diffCase{{
		Name:       "is loaded, then kept for boot",
		Observed:   []string{`path {path: "/f"}`, `nft_table {available: true wanted: "w\n"}`},
		Changes:    []string{"table: ->", "content"},
		Operations: []string{load, `change_path {path: "/f" file {data: "` + saved + `"}}`},
	}, {
		Name:       "shows a rule added by hand",
		Observed:   []string{`path {type: FILE content: "` + saved + `"}`, `nft_table {available: true live: "a\nb\n" wanted: "a\n"}`},
		Changes:    []string{"table: ->"},
		Diff:       "--- live\n+++ wanted\n@@ -1,2 +1 @@\n a\n-b\n",
		Operations: []string{load},
	}} {
		c.Resource, c.Guard = declaration{id: ID{"nft_table", "t"}, attributes: []*suilv1.Entry{content}}, true
		for _, p := range (&NftTable{Name: "t"}).loader() {
			if p.target != "" {
				c.Observed = append(c.Observed, fmt.Sprintf("path {type: LINK target: %q}", p.target))
			} else {
				c.Observed = append(c.Observed, fmt.Sprintf("path {type: FILE content: %q}", p.text))
			}
		}
		t.Run(c.Name, c.run)
	}
}
