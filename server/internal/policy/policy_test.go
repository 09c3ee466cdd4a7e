package policy_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/problem"
)

const example = `environments:
  staging: {labels: {env: staging}}
  production:
    labels: {env: prod}
    from: staging
    approvals: 2
    freezes:
      - {days: [sat, sun], zone: Europe/Dublin, reason: weekend}
      - {from: 2027-12-20, until: 2028-01-03, reason: holidays}
  europe: {labels: {region: eu, public: true}}
`

func parse(t rapid.TB, text string) *suilv1.Policy {
	t.Helper()
	p, err := policy.Parse("policy.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func frozenBy(t rapid.TB, freeze string) *suilv1.Environment {
	t.Helper()
	return parse(t, "environments: {a: {labels: {a: b}, freezes: ["+freeze+"]}}").GetEnvironments()[0]
}

func TestAMistakeIsReportedWithItsLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{example, "", `:1: expected "environments"`},
		{example, "environments:", `:1:1: "environments" has no value`},
		{example, "environments: [a]", `:1:15: expected "environments"`},
		{"approvals:", "aprovals:", `:6:5: production: unknown key "aprovals"`},
		{"approvals: 2", "approvals:", `:6:5: "approvals" has no value`},
		{"approvals: 2", "approvals: -1", ":6:16: approvals: -1 is not between"},
		{"approvals: 2", "plans_expire: 0s", ":6:19: plans_expire: expected a duration above zero"},
		{"from: staging", "from: stagin", `:5:11: from: there is no environment "stagin"`},
		{"from: staging", "from: production", ":5:11: from: this leads back to production"},
		{"{env: staging}}", "{env: staging}, from: production}", "from: this leads back to staging"},
		{"{env: staging}", "{env: prod, canary: yes}", ":5:11: from: every node of staging is in production"},
		{"{labels: {env: staging}}", "{}", ":2:3: staging needs labels"},
		{"{env: staging}", "{env: }", `:2:22: "env" has no value`},
		{"{env: staging}", "{env: [a, b]}", "env: expected text"},
		{"europe:", "staging:", ":10:3:"},
		{"europe:", "a,b:", `:10:3: "a,b" cannot name an environment`},
		{"sat, sun", "sat, son", `:8:22: days: expected a day`},
		{"[sat, sun]", "[]", ":8:16: days: the list is empty"},
		{"days: [sat, sun], ", "", ":8:9: a freeze needs"},
		{"Europe/Dublin", "Dublin", ":8:34: zone: expected a time zone"},
		{"Europe/Dublin", "Local", ":8:34: zone: expected a time zone"},
		{"2027-12-20", "20/12/2027", ":9:16: from: expected a date"},
		{"2028-01-03", "2027-01-03", ":9:35: until: the freeze ends before it begins"},
	} {
		_, err := policy.Parse("policy.yaml", []byte(strings.Replace(example, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q the error is %v, want %q", c.new, err, c.want)
		}
	}
}

func TestHowAFileIsSavedDoesNotChangeThePolicy(t *testing.T) {
	saved := "\uFEFF# Ours.\r\n" + strings.ReplaceAll(strings.TrimSpace(strings.Replace(example, "sat, sun", "Saturday, SUN", 1)), "\n", "\r\n")
	if got, want := parse(t, saved), parse(t, example); !proto.Equal(got, want) {
		t.Errorf("the policy is %v, want %v", got, want)
	}
}

func TestADamagedFileGivesAPolicyOrAPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(example)).Draw(t, "at")
		end := min(len(example), at+rapid.IntRange(0, 40).Draw(t, "cut"))
		text := example[:at] + rapid.SampledFrom([]string{"", "~", "[]", "{}", "[~]", ": ", "\n", "- ", "0", "!x "}).Draw(t, "put") + example[end:]
		if _, err := policy.Parse("policy.yaml", []byte(text)); err != nil {
			for _, p := range problem.All(err) {
				if p.GetPosition().GetLine() == 0 {
					t.Fatalf("%q has no line, in:\n%s", p.GetMessage(), text)
				}
			}
		}
	})
}

func TestAFreezeBeginsAndEndsByTheClocksOfItsZone(t *testing.T) {
	for _, c := range []struct{ freeze, first, after string }{
		{"{from: 2027-12-20, until: 2028-01-03}", "2027-12-20T00:00:00Z", "2028-01-04T00:00:00Z"},
		{"{from: 2027-12-24, until: 2027-12-24, zone: Asia/Tokyo}", "2027-12-23T15:00:00Z", "2027-12-24T15:00:00Z"},
		{"{from: 2027-07-01 18:00, until: 2027-07-02T06:00:00+02:00, zone: Europe/Dublin}", "2027-07-01T17:00:00Z", "2027-07-02T04:00:00Z"},
		{"{days: [sat, sun], zone: Europe/Dublin}", "2027-03-27T00:00:00Z", "2027-03-28T23:00:00Z"}, // Summer time begins.
		{"{days: sun, from: 2027-10-26, until: 2027-11-02, zone: Europe/Dublin}", "2027-10-30T23:00:00Z", "2027-11-01T00:00:00Z"},
		{"{from: 2018-11-04, until: 2018-11-04, zone: America/Sao_Paulo}", "2018-11-04T03:00:00Z", "2018-11-05T02:00:00Z"}, // It has no midnight.
		{"{from: 2019-11-03, until: 2019-11-03, zone: America/Havana}", "2019-11-03T04:00:00Z", "2019-11-04T05:00:00Z"},    // It has two.
	} {
		env := frozenBy(t, c.freeze)
		first, firstErr := time.Parse(time.RFC3339, c.first)
		after, afterErr := time.Parse(time.RFC3339, c.after)
		if err := errors.Join(firstErr, afterErr); err != nil {
			t.Fatal(err)
		}
		for at, want := range map[time.Time]bool{first.Add(-time.Second): false, first: true, after.Add(-time.Second): true, after: false} {
			if got := policy.Frozen(env, at) != nil; got != want {
				t.Errorf("%s holds at %s: %t", c.freeze, at, got)
			}
		}
	}
}

func TestAFreezeOfOneDateHoldsJustWhileTheZoneShowsThatDate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone, err := time.LoadLocation(rapid.SampledFrom([]string{"America/Havana", "America/Santiago", "Asia/Beirut", "Atlantic/Azores", "Australia/Lord_Howe"}).Draw(t, "zone"))
		if err != nil {
			t.Fatal(err)
		}
		_, change := time.Date(2020, time.Month(rapid.IntRange(1, 48).Draw(t, "month")), 1, 0, 0, 0, 0, zone).ZoneBounds()
		date := change.AddDate(0, 0, rapid.IntRange(-1, 1).Draw(t, "days")).Format(time.DateOnly)
		env := frozenBy(t, fmt.Sprintf("{from: %s, until: %[1]s, zone: %s}", date, zone))
		for at := change.Add(-72 * time.Hour); at.Before(change.Add(72 * time.Hour)); at = at.Add(30 * time.Minute) {
			if got := policy.Frozen(env, at) != nil; got != (at.Format(time.DateOnly) == date) {
				t.Fatalf("the freeze of %s holds at %s: %t", date, at, got)
			}
		}
	})
}

func TestAScopeMustCoverEveryEnvironmentOfANode(t *testing.T) {
	p := parse(t, example)
	prod, europe := map[string]string{"env": "prod", "region": "eu"}, map[string]string{"region": "eu", "public": "true"}
	for _, c := range []struct {
		scope policy.Scope
		in    policy.Environments
		want  bool
	}{
		{nil, nil, true},
		{policy.Scope{"production"}, policy.Of(p, prod), true},
		{policy.Scope{"production"}, policy.Of(p, nil), false},
		{policy.Scope{"production"}, policy.Of(nil, prod), false},
		{policy.Scope{"europe"}, policy.Of(p, prod, europe), false},
		{policy.Scope{"europe", "production"}, policy.Of(p, prod, europe), true},
	} {
		if got := c.scope.Covers(c.in); got != c.want {
			t.Errorf("%v covers a node in %s: %t", c.scope, c.in, got)
		}
	}
}

func TestAChangeNeedsEveryRuleMet(t *testing.T) {
	in := policy.Of(parse(t, example), map[string]string{"env": "prod"})
	monday := time.Date(2027, 6, 7, 12, 0, 0, 0, time.UTC)
	ann, bob := &suilv1.Judgement{Person: "ann"}, &suilv1.Judgement{Person: "bob"}
	change := func(on string, approvals ...*suilv1.Judgement) policy.Change {
		return policy.Change{Revision: "abc", ConvergedOn: []string{on}, Approvals: approvals}
	}
	const unapproved = "production needs the approval of 2 other people"
	for _, c := range []struct {
		change policy.Change
		at     time.Time
		want   string
	}{
		{change("staging", ann, bob), monday, "<nil>"},
		{change("production", ann, bob), monday, "<nil>"},
		{policy.Change{Approvals: []*suilv1.Judgement{ann, bob}}, monday, "<nil>"},
		{change("europe", ann, bob), monday, "production takes only a revision that has converged on staging, and abc has not"},
		{change("staging", ann, ann), monday, unapproved},
		{change("staging", ann, &suilv1.Judgement{Person: "bob", Scope: []string{"staging"}}), monday, unapproved},
		{change("staging", ann, bob), monday.AddDate(0, 0, -1), "production is frozen on sat and sun (Europe/Dublin): weekend"},
		{change("staging"), time.Date(2028, 1, 3, 23, 0, 0, 0, time.UTC), "production is frozen until 2028-01-04 00:00 (UTC): holidays"},
	} {
		if got := fmt.Sprint(in.Check(c.change, c.at)); got != c.want {
			t.Errorf("the answer is %q, want %q", got, c.want)
		}
	}
}
