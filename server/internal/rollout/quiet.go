package rollout

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
)

// widenFirstWave lets the nodes before the last canary all start at once, if the approved plan
// showed nothing to change on them. The plan binds, so they cannot change. Otherwise the first
// wave would look for its canaries among them a few at a time.
func widenFirstWave(r history.Reader, plan string, progress *storev1.Progress, nodes []*storev1.RunNode) (err error) {
	pace := progress.GetPace()
	if len(pace.GetStages()) == 0 {
		pace.WaveSizes, err = widened(r, plan, pace.GetWaveSizes(), progress.GetCanaries(), nodes)
		return err
	}
	for _, stage := range pace.GetStages() {
		if stage.WaveSizes, err = widened(r, plan, stage.GetWaveSizes(), stage.GetCanaries(), nodes[:stage.GetSize()]); err != nil {
			return err
		}
		nodes = nodes[stage.GetSize():]
	}
	return nil
}

func widened(r history.Reader, plan string, sizes []int32, canaries int32, nodes []*storev1.RunNode) ([]int32, error) {
	var size int32
	for _, node := range nodes {
		planned, err := plannedRow(r, plan, node.GetNode())
		if err != nil {
			return nil, err
		}
		if planned.GetStatus() != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED {
			if canaries--; canaries == 0 {
				break
			}
		}
		size++
	}
	if size > sizes[0] {
		sizes = append([]int32{size}, sizes[min(1, len(sizes)-1):]...) // The last size repeats.
	}
	return sizes, nil
}
