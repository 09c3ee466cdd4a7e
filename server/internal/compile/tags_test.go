package compile_test

import (
	"fmt"
	"testing"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/catalog"
)

func TestTwoDeclarationsUniteTheirTagsAndEitherKeeps(t *testing.T) {
	c := must(twoModules(
		[]string{`file("/a", tags = ["b", "AC-6(1)"], keep = True)`, `file("/b", tags = None, keep = False)`},
		[]string{`file("/a", tags = ("CIS 5.2", "b"), keep = False)`, `file("/b", tags = "c", keep = True)`, `file("/c")`},
	).compile(t))
	for i, want := range []string{`["AC-6(1)" "CIS 5.2" "b"] true`, `["c"] true`, `[] false`} {
		r, shown := c.Resources[i], c.Redacted.GetResources()[i]
		equal(t, fmt.Sprintf("%q %v", r.Tags, r.Keep), want)
		equal(t, fmt.Sprintf("%q %v", shown.GetTags(), shown.GetKeep()), want)
	}
}

func TestTagsAndKeepChangeTheDigestOnlyWhereUsed(t *testing.T) {
	plain := must(oneModule(`file("/a")`).compile(t)).Redacted
	equal(t, must(oneModule(`file("/a", tags = [], keep = False)`).compile(t)).Redacted.GetDigest(), plain.GetDigest())
	for line, want := range map[string]string{`file("/a", tags = ["y", "x"])`: "tags: x, y", `file("/a", keep = True)`: "keep: true"} {
		other := must(oneModule(line).compile(t)).Redacted
		if other.GetDigest() == plain.GetDigest() {
			t.Errorf("%s has the digest of a plain file", line)
		}
		change := catalog.Diff(plain, other)[0].GetChanges()[0]
		equal(t, change.GetAttribute()+": "+change.GetAfter(), want)
	}
}

func TestBadTagsAreRefusedWithTheirPlace(t *testing.T) {
	for argument, want := range map[string]string{
		`tags = [5.2]`:       "got float, want a list of strings",
		`tags = {"a": 1}`:    "got dict, want a list of strings",
		`tags = [""]`:        "may not be empty",
		`tags = ["a,b"]`:     "no comma",
		`tags = ["a\nb"]`:    "printable",
		`tags = [" a"]`:      "start or end with a space",
		`tags = ["a" * 129]`: "longer than 128 bytes",
		`tags = ["a"] * 65`:  "at most 64",
		`keep = "yes"`:       "keep: got string, want bool",
	} {
		_, err := oneModule(`file("/a", ` + argument + `)`).compile(t)
		wantError(t, err, "modules/m/main.star:2:", want)
	}
}

func TestASecretCannotGoIntoATag(t *testing.T) {
	keys := newKeys()
	for line, want := range map[string]string{
		`file("/a", tags = [config.pw])`:                          "a secret may not go into a tag",
		`file("/a", tags = [config.pw.upper()])`:                  "a secret may not go into a tag",
		`file("/a", tags = [config.pw.split("-")[1]])`:            "a secret may not go into a tag",
		`if "-" in config.pw: file("/a", tags = [config.pw[:5]])`: "a secret may not go into a tag",
		`file("/a", tags = [config.pw + ","])`:                    "the reason is withheld",
	} {
		_, err := withSecret(keys, line).compiler(keys).Compile(t.Context(), node)
		wantError(t, err, want)
		wantNoSecret(t, fmt.Sprint(err)+fault.HintOf(err))
	}
	site := withSecret(keys, `file("/a", content = config.pw, tags = ["cis-%d" % 1])`, `if "-" in config.pw: file("/b", tags = ["cis-%d" % 2])`)
	c := must(site.compiler(keys).Compile(t.Context(), node))
	equal(t, [][]string{c.Resources[0].Tags, c.Resources[1].Tags}, [][]string{{"cis-1"}, {"cis-2"}})
}
