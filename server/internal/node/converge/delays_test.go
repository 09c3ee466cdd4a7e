package converge_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

func TestSlowConditionsAndProbesAreNamedAndTimed(t *testing.T) {
	n := newNode(t)
	n.job.Dial = func(ctx context.Context, readOnly bool) (*converge.Session, error) {
		session, _ := n.dial(ctx, readOnly)
		compiling := session.Prober("test", n.job.Emit)
		_, err := compiling(ctx, []catalog.Probe{{Kind: catalog.ProbeCommand, Argv: []string{"sleep", "2"}, Module: "db", Name: "version"}})
		return session, err
	}
	n.module(catalog.Module{Name: "app"})
	n.add("command", "migrate", &kind.Command{Run: n.sh("true"), Unless: n.sh("false"), OnlyIf: n.sh("sleep 2; false")})
	report := n.apply().want("unchanged")

	name := func(o *suilv1.SlowObservation) string {
		return fmt.Sprint(o.GetModule(), "/", o.GetId().GetName(), "/", o.GetQuestion())
	}
	for _, want := range []string{"db//probe version", "app/migrate/only_if"} {
		if !slices.ContainsFunc(n.events, func(e *suilv1.Event) bool { return name(e.GetObservationDelayed().GetObservation()) == want }) {
			t.Errorf("no event names %s", want)
		}
		if !slices.ContainsFunc(report.GetSlowObservations(), func(o *suilv1.SlowObservation) bool {
			return name(o) == want && o.GetDuration().AsDuration() >= 2*time.Second
		}) {
			t.Errorf("the report lacks %s: %v", want, report.GetSlowObservations())
		}
	}
}
