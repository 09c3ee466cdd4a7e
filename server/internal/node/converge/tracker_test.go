package converge

import (
	"testing"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/node/execclient"
)

// Restarts are owed for a step that left changes.
func TestAFailedWriteLeavesChangesOnlyIfTheNodeSaysSo(t *testing.T) {
	write := execclient.Operation{Operation: &executorv1.Operation{Kind: &executorv1.Operation_ChangePath{ChangePath: &executorv1.ChangePath{}}}}
	for _, changed := range []bool{false, true} {
		a := attempt{step: &step{members: resources{{}}, operations: []execclient.Operation{write}}, failure: &executorv1.Result{PathChanged: changed}}
		if got := a.leftChanges(); got != changed {
			t.Errorf("the node says %t, but got %t", changed, got)
		}
	}
}
