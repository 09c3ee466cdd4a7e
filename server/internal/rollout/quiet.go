package rollout

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
)

// widenFirstWave lets the nodes before the last canary all start at once, if the approved plan
// showed nothing to change on them. The plan binds, so they cannot change. Otherwise the first
// wave would look for its canaries among them a few at a time.
func widenFirstWave(r history.Reader, plan string, progress *storev1.Progress, nodes []*storev1.RunNode) error {
	var size int32
	canaries := progress.GetCanaries()
	for _, node := range nodes {
		planned, err := r.RunNode(plan, node.GetNode())
		if err != nil {
			return err
		}
		described, err := history.DescribeNode(r, planned)
		if err != nil {
			return err
		}
		if described.GetRow().GetStatus() != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED {
			if canaries--; canaries == 0 {
				break
			}
		}
		size++
	}
	if sizes := progress.GetPace().GetWaveSizes(); size > sizes[0] {
		progress.Pace.WaveSizes = append([]int32{size}, sizes[min(1, len(sizes)-1):]...) // The last size repeats.
	}
	return nil
}
