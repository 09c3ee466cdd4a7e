package rollout

import (
	"testing"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/rollout/pace"
)

func TestTheServerRunsALocalNodeByItselfOnlyToRestoreAHold(t *testing.T) {
	named := &suilv1.Run{Targets: &suilv1.Selector{Nodes: []string{"some-kiosk"}}}
	for name, c := range map[string]struct {
		record *storev1.Run
		want   bool
	}{
		"an automatic rollout":     {&storev1.Run{Automatic: true}, false},
		"an audit with no hold":    {&storev1.Run{Info: named, ScheduledUnder: "r"}, false},
		"the schedule with a hold": {&storev1.Run{Info: named, ScheduledUnder: "r", Sort: &storev1.Run_Hold{Hold: &storev1.HoldRun{}}}, true},
	} {
		if got := mayRunHere(c.record, "some-kiosk", pace.Named(c.record.GetInfo())["some-kiosk"]); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
