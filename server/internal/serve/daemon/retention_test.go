package daemon_test

import (
	"errors"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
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
	onBothStores(t, (*fixture).checkRetention)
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
	b.want(again, "succeeded: n1 unchanged, n2 unchanged")
	must(b.GetReport(b.ctx, &suilv1.GetReportRequest{RunId: again.GetId(), Node: "n1"}))(b)
}

func TestRepeatedScheduledRunLeavesItsRowAndReport(t *testing.T) {
	onBothStores(t, (*fixture).checkRepeat)
}

func (b *fixture) checkRepeat() {
	b.addToCommon("schedule: {interval: 2s}\n")
	first := b.start().nextScheduled("n1")
	b.nextScheduled("n1")

	_, err := b.GetRun(b.ctx, &suilv1.GetRunRequest{RunId: first.GetId()})
	b.wantCode(err, codes.NotFound, "`suilctl runs show "+first.GetId()+"/n1` has the report")
	report := must(b.GetReport(b.ctx, &suilv1.GetReportRequest{RunId: first.GetId(), Node: "n1"}))(b).GetReport()
	if report.GetStatus() != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP {
		b.Errorf("its report is %v", report)
	}
	if rows := must(suilv1.NewLedgerServiceClient(b.conn).ListRows(b.ctx, &suilv1.ListRowsRequest{Job: first.GetId()}))(b).GetRows(); len(rows) != 1 {
		b.Errorf("its rows are %v", rows)
	}
}

func TestRowRetentionKeepsUsageAndEachNodesState(t *testing.T) {
	onBothStores(t, (*fixture).checkRowRetention)
}

func (b *fixture) checkRowRetention() {
	ledger := func() suilv1.LedgerServiceClient { return suilv1.NewLedgerServiceClient(b.conn) }
	rows := func() []*suilv1.ConvergenceRun {
		return must(ledger().ListRows(b.ctx, &suilv1.ListRowsRequest{Node: "n1"}))(b).GetRows()
	}
	answers := func() []proto.Message {
		return []proto.Message{
			must(ledger().GetUsage(b.ctx, &suilv1.GetUsageRequest{}))(b),
			must(ledger().ListMachines(b.ctx, &suilv1.ListMachinesRequest{}))(b),
			must(b.ListNodes(b.ctx, &suilv1.ListNodesRequest{}))(b),
		}
	}
	approved := b.start().run(&suilv1.StartRunRequest{Mode: plan})
	b.run(&suilv1.StartRunRequest{Mode: apply, PlanId: approved.GetId()})
	b.remove("n1", "motd")
	b.run(&suilv1.StartRunRequest{Mode: apply})
	last, latest := b.run(&suilv1.StartRunRequest{Mode: apply}), b.run(&suilv1.StartRunRequest{Mode: plan})
	before := answers()

	b.config.RowRetention = time.Hour
	if b.restart(); len(rows()) != 5 {
		b.Fatalf("young rows have gone: %v", rows())
	}
	b.config.RowRetention = time.Millisecond
	b.restart()
	b.await("the old rows have gone", func() bool { return len(rows()) <= 2 })
	if left := rows(); len(left) != 2 || left[0].GetExternalRef() != latest.GetId() || left[1].GetExternalRef() != last.GetId() {
		b.Errorf("the rows left are %v", left)
	}
	for i, after := range answers() {
		if !proto.Equal(before[i], after) {
			b.Errorf("the answer\n%v\nhas become\n%v", before[i], after)
		}
	}
	runs, drift := must(b.ListRuns(b.ctx, &suilv1.ListRunsRequest{}))(b), must(ledger().ListDrift(b.ctx, &suilv1.ListDriftRequest{}))(b)
	if len(runs.GetRuns())+len(drift.GetDrift()) > 0 {
		b.Errorf("%v and %v are left", runs, drift)
	}
	_, err := b.GetReport(b.ctx, &suilv1.GetReportRequest{RunId: last.GetId(), Node: "n1"})
	b.wantCode(err, codes.NotFound, "expired")

	b.config.RowRetention = 0
	b.restart()
	b.remove("n1", "motd")
	b.want(b.converge(), "succeeded: n1 changed")
}
