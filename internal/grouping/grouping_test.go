package grouping_test

import (
	"fmt"
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/grouping"
)

// grouped returns the sections of remarks about the nodes db and web1.
func grouped(db, web1 grouping.Key) string {
	var r grouping.Remarks[string]
	r.Set("web1", "", web1, "web1's")
	r.Set("db", "", db, "db's")
	var shown []string
	for _, section := range r.Sections() {
		shown = append(shown, fmt.Sprint(section.Nodes, section.Items[0].Value, " ", section.Items[0].Varies, len(section.Items)))
	}
	return strings.Join(shown, "; ")
}

const (
	equal = "[db web1]web1's false 1"
	alike = "[db web1]db's true 1"
	apart = "[db]db's false 1; [web1]web1's false 1"
)

func TestFailuresAreTheSameWhateverTheirNodesNameAndAddress(t *testing.T) {
	for _, c := range []struct{ db, web1, want string }{
		{"the db is down", "the db is down", equal},
		{"connecting to 10.0.0.1:22: refused", "connecting to [fd00::2]:2222: refused", alike},
		{"connecting to db:22: refused", "connecting to a.example.test:22: refused", alike},
		{"a.example.test:22 hung up", "10.0.0.2:22 hung up", alike},
		{"file[/srv/db.conf]: no space", "file[/srv/web1.conf]: no space", alike},
		{"connecting to db:22: refused", "connecting to web1:22: timed out", apart},
		{"file[/srv/db0]: no space", "file[/srv/web10]: no space", apart},
		{"exit status 1", "exit status 2", apart},
		{"main.star:4: no key", "main.star:9: no key", apart},
	} {
		if got := grouped(grouping.OfFailure("db", &suilv1.Failure{Message: c.db}), grouping.OfFailure("web1", &suilv1.Failure{Message: c.web1})); got != c.want {
			t.Errorf("%q and %q give %s, want %s", c.db, c.web1, got, c.want)
		}
	}
}

func TestChangesMustBeEqualAndFailedOnesOnlyAlike(t *testing.T) {
	const changed, failed = suilv1.Outcome_OUTCOME_CHANGED, suilv1.Outcome_OUTCOME_FAILED
	key := func(node string, outcome suilv1.Outcome, diff, output string) grouping.Key {
		return grouping.OfResult(node, &suilv1.ResourceResult{Outcome: outcome, Changes: []*suilv1.Change{{Diff: diff}}, Output: output})
	}
	for i, c := range []struct{ got, want string }{
		{grouped(key("db", changed, "+a", "x"), key("web1", changed, "+a", "y")), equal},
		{grouped(key("db", changed, "+db", ""), key("web1", changed, "+web1", "")), apart},
		{grouped(key("db", failed, "+db", "09:01 db nginx[71]: no"), key("web1", failed, "+web1", "09:02 web1 nginx[802]: no")), alike},
		{grouped(key("db", failed, "", "no space"), key("web1", failed, "", "no route")), apart},
	} {
		if c.got != c.want {
			t.Errorf("case %d gives %s, want %s", i, c.got, c.want)
		}
	}
}
