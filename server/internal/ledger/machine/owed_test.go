package machine_test

import (
	"slices"
	"testing"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/ledger/machine"
)

func TestATaskThatAnOlderRecordNamesIsUnfinishedUntilItIsCleared(t *testing.T) {
	m := &storev1.Machine{OwedHooks: []*storev1.OwedHook{{UnfinishedTask: "os.patch"}, {Unfinished: []string{machine.SiteWork}}}}
	work := machine.UnfinishedIn(m.GetOwedHooks())
	if want := (machine.Unfinished{machine.SiteWork, "os.patch"}); !slices.Equal(work, want) {
		t.Errorf("got %q, want %q", work, want)
	}
	machine.SetUnfinished(m, work.Without("os.patch"))
	if task := machine.UnfinishedIn(m.GetOwedHooks()).Task(); task != "" {
		t.Errorf("%s is still unfinished", task)
	}
}
