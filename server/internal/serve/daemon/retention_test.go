package daemon_test

import (
	"errors"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/testpg"
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/serve"
)

// age restarts the server with a store that was swept as if that long had passed.
func (b *fixture) age(d time.Duration) {
	b.stop()
	b.wait()
	state := must(serve.OpenState(b.Context(), b.config.Config))(b)
	b.check(errors.Join(retention.Sweep(b.Context(), state, time.Now().Add(d)), state.Close()))
	b.start()
}

func TestRetentionKeepsRowsChangesAndApprovedPlans(t *testing.T) {
	t.Parallel()
	t.Run("bbolt", func(t *testing.T) { newFixture(t, 1).checkRetention() })
	t.Run("PostgreSQL", func(t *testing.T) {
		b := newFixture(t, 1)
		b.config.Store = testpg.Start(t).Database(t)
		b.checkRetention()
	})
}

func (b *fixture) checkRetention() {
	b.config.Retention = time.Hour
	b.start()
	idle, approved := b.run(&suilv1.StartRunRequest{Mode: plan}), b.run(&suilv1.StartRunRequest{Mode: plan})
	changed := b.run(&suilv1.StartRunRequest{Mode: apply, PlanId: approved.GetId()})
	quiet := b.run(&suilv1.StartRunRequest{Mode: apply})
	b.age(2 * time.Hour)

	for run, code := range map[string]codes.Code{
		idle.GetId(): codes.NotFound, approved.GetId(): codes.OK, changed.GetId(): codes.OK, quiet.GetId(): codes.NotFound,
	} {
		text := map[codes.Code]string{codes.NotFound: "for n1 in run " + run + " expired"}[code]
		_, err := b.GetReport(b.ctx, &suilv1.GetReportRequest{RunId: run, Node: "n1"})
		b.wantCode(err, code, text)
		_, err = b.GetRunCatalog(b.ctx, &suilv1.GetRunCatalogRequest{RunId: run, Node: "n1"})
		b.wantCode(err, code, text)
		_, err = drain(b.WatchRun(b.ctx, &suilv1.WatchRunRequest{RunId: run}))
		b.wantCode(err, codes.NotFound, "expired")
		if nodes := must(b.ListRunNodes(b.ctx, &suilv1.ListRunNodesRequest{RunId: run}))(b).GetNodes(); nodes[0].GetRow().GetFinishedAt() == nil {
			b.Errorf("run %s has lost its row: %v", run, nodes)
		}
	}
	_, err := drain(b.DiffRuns(b.ctx, &suilv1.DiffRunsRequest{BaseRunId: changed.GetId(), RunId: quiet.GetId()}))
	b.wantCode(err, codes.NotFound, "expired")
	_, err = b.StartRun(b.ctx, &suilv1.StartRunRequest{Mode: apply, PlanId: idle.GetId()})
	b.wantCode(err, codes.FailedPrecondition, "has expired")

	again := b.run(&suilv1.StartRunRequest{Mode: apply, Revision: changed.GetRevision()})
	b.want(again, "succeeded: n1 unchanged")
	must(b.GetReport(b.ctx, &suilv1.GetReportRequest{RunId: again.GetId(), Node: "n1"}))(b)
}

func TestRepeatedScheduledRunLeavesItsRowAndReport(t *testing.T) {
	b := newFixture(t, 1)
	b.addToCommon("schedule: {interval: 1s}\n")
	first := b.start().nextScheduled("n1")
	b.nextScheduled("n1")
	b.age(2 * time.Minute)

	_, err := b.GetRun(b.ctx, &suilv1.GetRunRequest{RunId: first.GetId()})
	b.wantCode(err, codes.NotFound, "`suilctl runs show "+first.GetId()+"/n1` has the report")
	report := must(b.GetReport(b.ctx, &suilv1.GetReportRequest{RunId: first.GetId(), Node: "n1"}))(b).GetReport()
	if report.GetStatus() != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP {
		t.Errorf("its report is %v", report)
	}
	if rows := must(suilv1.NewLedgerServiceClient(b.conn).ListRows(b.ctx, &suilv1.ListRowsRequest{Job: first.GetId()}))(b).GetRows(); len(rows) != 1 {
		t.Errorf("its rows are %v", rows)
	}
}
