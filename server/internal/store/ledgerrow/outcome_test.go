package ledgerrow_test

import (
	"testing"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

func TestAnUntriedCheckIsNoChange(t *testing.T) {
	report, row := new(suilv1.Report), new(suilv1.ConvergenceRun)
	for _, kind := range []string{"command", "check"} {
		report.Resources = append(report.Resources, &suilv1.ResourceResult{Id: &suilv1.ResourceId{Kind: kind}, Outcome: suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY})
	}
	if ledgerrow.Finish(row, report, time.Now()); row.GetResourcesChanged() != 1 {
		t.Errorf("%d resources would change, want 1", row.GetResourcesChanged())
	}
}
