package rollout

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/uuid"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// BenchmarkBookkeeping measures what a run costs the store for each node, with
// nodes that end at once. It should not grow with their number.
func BenchmarkBookkeeping(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		nodes := make([]*site.Node, count)
		for i := range nodes {
			nodes[i] = &site.Node{Name: fmt.Sprint("n", i), Role: fmt.Sprint("r", i%2)}
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s, err := bolt.Open(filepath.Join(b.TempDir(), "store.db"), uuid.New())
			if err != nil {
				b.Fatal(err)
			}
			defer s.Close()
			for b.Loop() {
				if err := goThrough(b.Context(), s, nodes); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/node")
		})
	}
}

func goThrough(ctx context.Context, s store.Store, nodes []*site.Node) error {
	info := &suilv1.Run{
		Id: ledgerrow.NewID(), Mode: suilv1.RunMode_RUN_MODE_APPLY, Revision: "r", Trigger: suilv1.Trigger_TRIGGER_PUSH, TriggeredBy: "user:ann",
		Rollout: &suilv1.Rollout{Parallel: 50, Limits: []*suilv1.Limit{{Selector: &suilv1.Selector{Roles: []string{"r0"}}, Max: 10}}},
	}
	progress, arranged := pace.Arrange(info, nodes, nil)
	progress.Prepared = true
	err := s.Update(ctx, func(tx store.Tx) error {
		return errors.Join(create(tx, &storev1.Run{Info: info}, progress, arranged), advance(tx, info.GetId()))
	})
	if err != nil {
		return err
	}

	engine := New(Options{Store: s})
	work, stop := context.WithCancelCause(ctx)
	go func() { stop(engine.followProgress(work, info.GetId(), func(*storev1.Progress) {})) }()
	s.Work(work, func(job store.Job) {
		if job.Kind != store.JobNode {
			return
		}

		report := &suilv1.Report{Node: job.Node, Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED}
		end := func(tx store.Tx) error {
			node, err := tx.RunNode(job.Run, job.Node)
			if err != nil {
				return err
			}
			return failNodeJob(tx, node, report)
		}
		if err := s.Update(ctx, end); err != nil {
			stop(err)
		}
	})
	if err := context.Cause(work); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
