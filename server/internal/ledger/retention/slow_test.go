package retention_test

import (
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/retention"
)

func TestASlowProbeDoesNotKeepARunFromFolding(t *testing.T) {
	slow := &suilv1.Report{Node: "web1", SlowObservations: []*suilv1.SlowObservation{{Question: "unless", Duration: durationpb.New(6 * time.Second)}}}
	got, err := retention.Fingerprint(slow)
	if want, _ := retention.Fingerprint(&suilv1.Report{Node: "web1"}); got != want || err != nil {
		t.Errorf("the fingerprint is %s (error %v), want %s", got, err, want)
	}
	if len(slow.GetSlowObservations()) != 1 {
		t.Error("the report lost its slow observation")
	}
}
