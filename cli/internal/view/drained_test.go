package view

import (
	"fmt"
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestStatusShowsWhatIsOwedOnlyIfAnythingIs(t *testing.T) {
	hook := &suilv1.OwedHook{RunId: "1", UnfinishedTask: "os.patch", Id: &suilv1.ResourceId{Kind: "hook", Name: "lb.enable on lb1"}}
	machines := []*suilv1.Machine{{Name: "db1"}, {Name: "web1", OwedHooks: []*suilv1.OwedHook{hook}}, {Name: "web2", RebootOwed: true}}
	owing, quiet := fmt.Sprint(Width(0).Status(machines)), fmt.Sprint(Width(0).Status(machines[:1]))
	for _, want := range []string{"drained   1  web1", "reboot owed 1  web2", "is owed hook[lb.enable on lb1]", "The task os.patch has not succeeded"} {
		if !strings.Contains(owing, want) {
			t.Errorf("%q is not in %s", want, owing)
		}
	}
	if strings.Contains(quiet, "drained") || strings.Contains(quiet, "reboot") {
		t.Errorf("nothing is owed, but the status is %s", quiet)
	}
}
