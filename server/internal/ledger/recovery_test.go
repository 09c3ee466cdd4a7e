package ledger

import (
	"fmt"
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/store"
)

func TestANodeRecoversOnceFromEachTrouble(t *testing.T) {
	// Each step is a run, as describedRun takes it, or "silent" for the machine going stale.
	for steps, want := range map[string]string{
		"push, push":                         "",
		"failed, failed, push, push":         "failed failed recovered",
		"unreachable, push, failed, push":    "failed recovered failed recovered",
		"push, push dry r2 failed, push":     "failed",
		"failed, push dry r2, push partial":  "failed",
		"failed, puppet":                     "failed",
		"push, silent, push dry, push, push": "stale recovered",
		"silent, push, silent, push":         "stale recovered stale recovered",
		"failed, silent, push, push":         "failed stale recovered",
		"push, puppet, silent, push, puppet": "stale recovered",
	} {
		s, machine := newStore(t), &suilv1.Machine{Name: "a", Stale: true}
		for i, step := range strings.Split(steps, ", ") {
			if step == "silent" {
				must(0, events.AnnounceSilences(t.Context(), s, []*suilv1.Machine{machine}))
				continue
			}
			run := describedRun("a", step, hour(i))
			if finish(t, s, run); !failed(run.Row) && !run.Row.GetNoop() {
				machine.LastSuccessAt = run.Row.GetFinishedAt()
			}
		}
		var got []string
		for _, event := range must(store.Get(t.Context(), s, func(r store.Reader) ([]*suilv1.FleetEvent, error) {
			return r.FleetEvents(store.Page[int64]{Limit: 99})
		})) {
			_, what, _ := strings.Cut(event.GetType(), ".")
			got = append(got, what)
		}
		if fmt.Sprint(got) != "["+want+"]" {
			t.Errorf("%s: the events are %v, want [%s]", steps, got, want)
		}
	}
}
