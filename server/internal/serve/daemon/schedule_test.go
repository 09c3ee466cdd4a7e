package daemon_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/testpg"
	"suil.dev/suil/server/internal/serve"
	"suil.dev/suil/server/internal/serve/daemon"
)

func (b *fixture) addToCommon(lines string) {
	b.write("data/common.yaml", string(must(os.ReadFile(filepath.Join(b.site, "data/common.yaml")))(b))+lines)
}

func (b *fixture) awaitFirstMotd(node string) {
	b.Helper()
	b.await(node+" has the first motd", func() bool {
		got, _ := os.ReadFile(b.home(node, "motd"))
		return string(got) == "first"
	})
}

// nextScheduled returns the first scheduled run of a node that starts from now on.
func (b *fixture) nextScheduled(node string) (o outcome) {
	b.Helper()
	now := time.Now()
	b.await("the schedule runs "+node, func() bool {
		for _, run := range must(b.ListRuns(b.ctx, &suilv1.ListRunsRequest{Node: node, Scheduled: true, PageSize: 1}))(b).GetRuns() {
			if run.GetTrigger() == suilv1.Trigger_TRIGGER_INTERVAL && run.GetStartedAt().AsTime().After(now) {
				o = b.watch(run.GetId())
			}
		}
		return o.Run != nil
	})
	return o
}

func TestBadCommitStopsAtTheCanaryAndTheRestAreHeld(t *testing.T) {
	b := newFixture(t, 2)
	b.addToCommon("schedule: {interval: 3s}\nrollout: {auto: yes, waves: [1]}\n")
	b.start().awaitFirstMotd("n2")
	b.want(b.watch("latest"), "succeeded: n1 changed, n2 changed")

	b.write("modules/app/main.star", appModule+`    command("bad", run = "false", only_if = "true")`+"\n")
	bad := b.current()
	b.await("it rolls out", func() bool {
		return must(b.GetRun(b.ctx, &suilv1.GetRunRequest{RunId: "latest"}))(t).GetRun().GetRevision() == bad
	})
	b.want(b.watch("latest"), "halted: n1 apply; untried n2")

	b.remove("n1", "motd")
	b.remove("n2", "motd")
	b.awaitFirstMotd("n2")
	b.want(b.nextScheduled("n1"), "succeeded: n1 noop")
	b.wantMotd("", "first")
	if listed := must(b.ListRuns(b.ctx, &suilv1.ListRunsRequest{}))(t).GetRuns(); len(listed) != 2 {
		t.Errorf("the two rollouts are among %d listed runs", len(listed))
	}
}

func TestBootedNodeKeepsItsHeldRevisionButUsesTheCurrentLogin(t *testing.T) {
	b := newFixture(t, 1).start()
	schedule := suilv1.NewScheduleServiceClient(b.conn)
	boot := func() outcome {
		return b.watch(must(schedule.ConvergeNode(b.ctx, &suilv1.ConvergeNodeRequest{Node: "n1"}))(t).GetRun().GetId())
	}
	b.want(boot(), "succeeded: n1 noop")
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply}), "succeeded: n1 changed")

	moved := filepath.Join(b.config.Credentials, "moved")
	b.check(os.Rename(filepath.Join(b.config.Credentials, "key"), moved))
	b.write("data/common.yaml", fmt.Sprintf("deployment: {ssh_host: 127.0.0.1, ssh_user: tester, ssh_key: %s, sudo: no}\n", moved))
	b.setMotd("second")
	b.restart() // The server has forgotten the key that it read.
	schedule = suilv1.NewScheduleServiceClient(b.conn)

	// A failure at the held revision does not end the node's enforcement.
	b.remove("n1", "done")
	b.remove("n1", "motd")
	b.touch("n1", "broken")
	b.want(boot(), "failed: n1 apply")
	b.remove("n1", "broken")
	booted := boot()
	b.want(booted, "succeeded: n1 changed")
	b.wantMotd("first")
	if row := booted.rows["n1"]; row.GetTrigger() != suilv1.Trigger_TRIGGER_BOOT || row.GetTriggeredBy() != "user:admin" {
		t.Errorf("the row is %v", row)
	}
}

func TestAuditLooksUpTheFactsThatItHasJustCollected(t *testing.T) {
	b := newFixture(t, 2)
	// In a site this large, the facts that the first audit gathers would serve the second.
	for i := range 1000 {
		b.write(fmt.Sprintf("data/nodes/idle%d.yaml", i), "role: idle\n")
	}
	b.write("data/roles/idle.yaml", "{}\n")
	b.addToCommon("rollout: {parallel: 1}\n")
	b.write("data/roles/app.yaml", `
modules: [app]
schedule: {interval: 2s}
vars: {motd: !LOOKUP {field: facts.hostname, self: only, one: true}}`)
	b.start()
	for _, node := range []string{"n1", "n2"} {
		b.want(b.nextScheduled(node), "succeeded: "+node+" noop")
	}
	for _, run := range must(b.ListRuns(b.ctx, &suilv1.ListRunsRequest{Scheduled: true}))(t).GetRuns() {
		if run.GetState() == suilv1.RunState_RUN_STATE_REJECTED {
			t.Errorf("an audit did not compile: %v", run.GetProblems())
		}
	}
}

func TestPausedNodeIsSkippedAndIsNoCanary(t *testing.T) {
	b := newFixture(t, 3).start()
	schedule := suilv1.NewScheduleServiceClient(b.conn)
	pause := func(node string) {
		must(schedule.PauseNodes(b.ctx, &suilv1.PauseNodesRequest{Targets: only(node), Duration: durationpb.New(time.Hour), Reason: "repairs"}))(t)
	}
	_, err := schedule.PauseNodes(b.ctx, &suilv1.PauseNodesRequest{Duration: durationpb.New(time.Hour)})
	b.wantCode(err, codes.InvalidArgument, "reason")

	pause("n1")
	release := b.hold("n2")
	id := b.begin(&suilv1.StartRunRequest{Mode: apply, Rollout: oneByOne()})
	b.awaitWork("n2")
	pause("n3") // It counts even in a run that has begun.
	release()
	applied := b.watch(id)
	nodes := must(b.ListRunNodes(b.ctx, &suilv1.ListRunNodesRequest{RunId: id}))(t).GetNodes()
	if applied.GetState() != suilv1.RunState_RUN_STATE_SUCCEEDED || applied.GetCounts().GetSkipped() != 2 ||
		nodes[0].GetNode() != "n2" || !strings.Contains(nodes[2].GetMessage(), "repairs") {
		t.Errorf("the run is %v, over %v", applied.Run, nodes)
	}
	b.wantMotd("", "first", "")

	b.want(b.run(&suilv1.StartRunRequest{Mode: plan, Targets: only("n1")}), "succeeded: n1 noop")
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply, Targets: only("n1"), OverridePause: true}), "succeeded: n1 changed")
	must(schedule.UnpauseNodes(b.ctx, &suilv1.UnpauseNodesRequest{Targets: only("n3")}))(t)
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply, Targets: only("n3")}), "succeeded: n3 changed")
	if left := must(schedule.ListPauses(b.ctx, &suilv1.ListPausesRequest{}))(t).GetPauses(); len(left) != 1 || left[0].GetNode() != "n1" {
		t.Errorf("the pauses left are %v", left)
	}
}

func TestServersOnOneDatabaseKeepOneSchedule(t *testing.T) {
	const interval = 2 * time.Second
	first := newFixture(t, 1)
	first.addToCommon("schedule: {interval: 2s, splay: 0s}\nrollout: {auto: yes}\n")
	first.config.Store, first.config.Capacity, first.config.Site = testpg.Start(t).Database(t), 1, ""
	second := first.start().elsewhere(serve.StoreKeyFile, daemon.AdminTokenFile).start()
	must(first.push(false))(t)
	second.awaitFirstMotd("n1")
	second.want(second.watch("latest"), "succeeded: n1 changed")
	second.remove("n1", "motd")
	second.awaitFirstMotd("n1")
	for range 2 {
		second.nextScheduled("n1")
	}

	rollouts, slots := 0, map[time.Time]bool{}
	for _, run := range must(second.ListRuns(second.ctx, &suilv1.ListRunsRequest{Scheduled: true}))(t).GetRuns() {
		switch slot := run.GetStartedAt().AsTime().Truncate(interval); {
		case run.GetTrigger() == suilv1.Trigger_TRIGGER_EVENT:
			rollouts++
		case slots[slot]:
			t.Errorf("two runs started in the slot at %v", slot)
		default:
			slots[slot] = true
		}
	}
	if rollouts != 1 {
		t.Errorf("the revision rolled out %d times", rollouts)
	}
}
