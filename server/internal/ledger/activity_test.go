package ledger

import (
	"fmt"
	"strings"
	"testing"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

func TestActivityCountsEachRunOnceInItsHour(t *testing.T) {
	s := newStore(t)
	for h, runs := range []string{
		"/a, ",                      // a first apply, and a quiet run
		"/a, dry /b, dry /b, ",      // a repair, and two audits that find the same
		", push dry /c",             // nothing but a plan
		"unreachable, /a failed",    // two failures
		"push dry failed, r2 /a /b", // a failed plan, and an intended change
	} {
		for i, words := range strings.Split(runs, ",") {
			finish(t, s, describedRun("n", words, hour(h).Add(time.Duration(i)*time.Minute)))
		}
	}
	for since, want := range map[int]string{0: "0h 1/0/0, 1h 0/2/0, 3h 0/0/2, 4h 1/0/0", 3: "3h 0/0/2, 4h 1/0/0", 5: ""} {
		var got []string
		for _, a := range must(store.Get(t.Context(), s, func(r store.Reader) ([]*suilv1.Activity, error) { return r.ActivitySince(hour(since)) })) {
			got = append(got, fmt.Sprintf("%dh %d/%d/%d", a.GetStart().AsTime().Hour(), a.GetChanged(), a.GetDrifted(), a.GetFailed()))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("since hour %d, changed/drifted/failed are %q, want %s", since, got, want)
		}
	}
}

func TestAMachineIsFailingSinceTheFirstOfItsFailures(t *testing.T) {
	s := newStore(t)
	const notFailing = -1
	for h, step := range []struct {
		run   string
		since int
	}{{"", notFailing}, {"unreachable", 1}, {"failed", 1}, {"puppet failed", 1}, {"", 3}, {"puppet", notFailing}, {"failed", 6}} {
		finish(t, s, describedRun("n", step.run, hour(h)))
		m := must(store.Get(t.Context(), s, func(r store.Reader) ([]*suilv1.Machine, error) { return directory{}.machines(r, Question{}) }))[0]
		got := notFailing
		if m.GetFailingSince() != nil {
			got = m.GetFailingSince().AsTime().Hour()
		}
		if got != step.since {
			t.Errorf("after hour %d it is failing since hour %d, want %d", h, got, step.since)
		}
	}
}

func TestTheResourceThatDriftsMostComesFirst(t *testing.T) {
	s := newStore(t)
	for node, runs := range map[string]string{"a": "/first, /x refresh, /y", "b": ", /y, /y /z, r2 /intended"} {
		for h, words := range strings.Split(runs, ",") {
			finish(t, s, describedRun(node, words, hour(h)))
		}
	}
	for pattern, want := range map[string]string{"": "/y 3 b:2 a:1, /x 1 a:1, /z 1 b:1", "file[/z]": "/z 1 b:1", "/none": ""} {
		var got []string
		for _, r := range must(Drifting(t.Context(), s, nil, &suilv1.ListDriftingResourcesRequest{Resource: pattern})) {
			text := fmt.Sprint(r.GetId().GetName(), " ", r.GetTimes())
			for _, m := range r.GetMachines() {
				text += fmt.Sprintf(" %s:%d", m.GetName(), m.GetTimes())
			}
			got = append(got, text)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q gives %q, want %s", pattern, got, want)
		}
	}
}
