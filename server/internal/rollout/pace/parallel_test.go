package pace_test

import (
	"math"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/rollout/pace"
)

func TestParallelHasACeiling(t *testing.T) {
	for asked, want := range map[int32]int32{0: 50, 200: 200, math.MaxInt32: 500} {
		if got := pace.Override(&suilv1.Rollout{Parallel: 50}, &suilv1.Rollout{Parallel: asked}).GetParallel(); got != want {
			t.Errorf("asked for %d: got %d, want %d", asked, got, want)
		}
	}
}
