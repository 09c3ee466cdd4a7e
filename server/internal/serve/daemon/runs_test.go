package daemon_test

import (
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/testpg"
)

func TestPlanAndApplyAreRecorded(t *testing.T) {
	b := newFixture(t, 2).start()
	planned := b.run(&suilv1.StartRunRequest{Mode: plan, Rollout: oneByOne()})
	b.want(planned, "succeeded: n1 noop, n2 noop")
	b.wantMotd("", "")
	if len(planned.compiled.GetWaves()) != 1 || len(planned.compiled.GetApplyWaves()) != 2 {
		t.Errorf("a plan is one wave, and shows those of its apply; got %v", planned.compiled)
	}

	applied := b.run(&suilv1.StartRunRequest{Mode: apply, PlanId: planned.GetId()})
	b.want(applied, "succeeded: n1 changed, n2 changed")
	b.wantMotd("first", "first")
	if len(applied.compiled.GetWaves()) != 2 {
		t.Errorf("the apply did not keep the approved waves: %v", applied.compiled)
	}
	saved := must(b.GetRunCatalog(b.ctx, &suilv1.GetRunCatalogRequest{RunId: "latest", Node: "n1"}))(t)
	want := &suilv1.ConvergenceRun{
		Node: "n1", Tool: suilv1.Tool_TOOL_SUIL, Trigger: suilv1.Trigger_TRIGGER_PUSH, TriggeredBy: "user:admin",
		ConfigRevision: saved.GetCatalog().GetDigest(), Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED,
		ResourcesTotal: new(int32(2)), ResourcesChanged: new(int32(2)), ResourcesFailed: new(int32(0)),
		ReportRef: applied.GetId() + "/n1", ExternalRef: applied.GetId(), SiteRevision: b.current(), PlanId: planned.GetId(),
	}
	latest := must(b.ListNodes(b.ctx, &suilv1.ListNodesRequest{}))(t).GetNodes()[0].GetLastRun()
	ignore := protocmp.IgnoreFields(want, "id", "account_id", "resource_id", "started_at", "finished_at")
	if diff := cmp.Diff(want, latest, protocmp.Transform(), ignore); diff != "" {
		t.Errorf("the row of n1 (-want +got):\n%s", diff)
	}

	again := b.run(&suilv1.StartRunRequest{Mode: apply, Targets: only("n1")})
	b.want(again, "succeeded: n1 unchanged")
	if diffs := must(drain(b.DiffRuns(b.ctx, &suilv1.DiffRunsRequest{BaseRunId: planned.GetId(), RunId: applied.GetId()})))(t); len(diffs) > 0 {
		t.Errorf("an apply differs from its own plan: %v", diffs)
	}
	diffs := must(drain(b.DiffRuns(b.ctx, &suilv1.DiffRunsRequest{BaseRunId: applied.GetId(), RunId: again.GetId()})))(t)
	if len(diffs) != 2 || len(diffs[0].GetResults()) != 2 || diffs[1].GetKind() != suilv1.DiffKind_DIFF_KIND_REMOVED {
		t.Errorf("want two results that differ on n1, and n2 removed; got %v", diffs)
	}

	var listed []string
	for req := (&suilv1.ListRunsRequest{Mode: apply, PageSize: 1}); ; {
		page := must(b.ListRuns(b.ctx, req))(t)
		listed = append(listed, page.GetRuns()[0].GetId())
		if req.PageToken = page.GetNextPageToken(); req.GetPageToken() == "" {
			break
		}
	}
	if !slices.Equal(listed, []string{again.GetId(), applied.GetId()}) {
		t.Errorf("the applies are listed as %v", listed)
	}
}

func TestFirstApplyConnectsOnce(t *testing.T) {
	b := newFixture(t, 1).start()
	applied := b.run(&suilv1.StartRunRequest{Mode: apply})
	b.want(applied, "succeeded: n1 changed")
	connections := slices.DeleteFunc(applied.events, func(e *suilv1.Event) bool {
		return e.GetNodeProgressed().GetPhase() != suilv1.Phase_PHASE_CONNECTING
	})
	if len(connections) != 1 {
		t.Errorf("the node was connected to %d times", len(connections))
	}
}

func TestHaltedRolloutResumesOnItsOwnRevision(t *testing.T) {
	b := newFixture(t, 3).start()
	b.touch("n2", "broken")
	halted := b.run(&suilv1.StartRunRequest{Mode: apply, Rollout: oneByOne()})
	b.want(halted, "halted: n1 changed, n2 apply; untried n3")

	b.remove("n2", "broken")
	b.setMotd("second")
	resumed := b.watch(must(b.ResumeRun(b.ctx, &suilv1.ResumeRunRequest{RunId: halted.GetId(), Mode: apply}))(t).GetRun().GetId())
	b.want(resumed, "succeeded: n2 changed, n3 changed")
	b.wantMotd("first", "first", "first")

	_, err := b.ResumeRun(b.ctx, &suilv1.ResumeRunRequest{RunId: resumed.GetId(), Mode: apply})
	b.wantCode(err, codes.FailedPrecondition, "nothing to resume")
}

func TestErrorOfOneNodeChangesNoNode(t *testing.T) {
	b := newFixture(t, 2)
	// The mistake shows only on the node, so the revision does become current.
	b.write("modules/app/main.star", appModule+`    if node.collected["flag"] != None:
        fail("the flag is up")

def collect(config, node):
    return {"flag": probe.file(node.vars.home + "/flag")}
`)
	b.start().touch("n2", "flag")
	rejected := b.run(&suilv1.StartRunRequest{Mode: apply, Rollout: oneByOne()})
	b.want(rejected, "rejected: n2 compile; untried n1")
	b.wantMotd("", "")
	if problems := fmt.Sprint(rejected.GetProblems()); !strings.Contains(problems, "the flag is up") {
		t.Errorf("the problems are %s", problems)
	}
	b.remove("n2", "flag")
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply, Rollout: oneByOne()}), "succeeded: n1 changed, n2 changed")
}

func TestApprovedPlanBindsAndRevisionRollsBack(t *testing.T) {
	b := newFixture(t, 2).start()
	first := b.run(&suilv1.StartRunRequest{Mode: apply})
	b.setMotd("second")
	planned := b.run(&suilv1.StartRunRequest{Mode: plan, Targets: only("n1")})
	if got := planned.compiled.GetAlsoAffected(); !slices.Equal(got, []string{"n2"}) {
		t.Errorf("the plan of n1 names %v as also affected, want n2", got)
	}

	b.remove("n1", "done")
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply, PlanId: planned.GetId()}), "failed: n1 apply")
	b.wantMotd("first", "first")
	b.touch("n1", "done")
	b.setMotd("third")
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply, PlanId: planned.GetId()}), "succeeded: n1 changed")
	b.wantMotd("second", "first")

	b.want(b.run(&suilv1.StartRunRequest{Mode: apply, Revision: first.GetRevision()[:10]}), "succeeded: n1 changed, n2 unchanged")
	b.wantMotd("first", "first")
	_, err := b.StartRun(b.ctx, &suilv1.StartRunRequest{Mode: apply, PlanId: first.GetId()})
	b.wantCode(err, codes.FailedPrecondition, "not a plan")
}

func TestRunsQueueForANode(t *testing.T) {
	b := newFixture(t, 2).start()
	release := b.hold("n1")
	first := b.begin(&suilv1.StartRunRequest{Mode: apply, Targets: only("n1")})
	b.awaitWork("n1")
	b.setMotd("second")
	second := b.begin(&suilv1.StartRunRequest{Mode: apply})
	b.await("the free node is done", func() bool { return b.has("n2", "motd") })
	waiting := must(b.ListRunNodes(b.ctx, &suilv1.ListRunNodesRequest{RunId: second}))(t).GetNodes()[0]
	if waiting.GetState() != suilv1.RunNodeState_RUN_NODE_STATE_PENDING || !strings.Contains(waiting.GetMessage(), first) {
		t.Errorf("n1 is %v in the second run", waiting)
	}
	release()
	b.want(b.watch(first), "succeeded: n1 changed")
	b.want(b.watch(second), "succeeded: n1 changed, n2 changed")
	b.wantMotd("second", "second")
}

func TestTheNextWaveWaitsForWaveWait(t *testing.T) {
	b := newFixture(t, 2).start()
	settings := oneByOne()
	settings.WaveWait = durationpb.New(time.Second)
	applied := b.run(&suilv1.StartRunRequest{Mode: apply, Rollout: settings})
	b.want(applied, "succeeded: n1 changed, n2 changed")
	if pause := applied.rows["n2"].GetStartedAt().AsTime().Sub(applied.rows["n1"].GetFinishedAt().AsTime()); pause < time.Second {
		t.Errorf("the second wave started after %v", pause)
	}
}

func TestCancelLetsTheCurrentOperationEnd(t *testing.T) {
	b := newFixture(t, 2).start()
	release := b.hold("n1")
	id := b.begin(&suilv1.StartRunRequest{Mode: apply, Rollout: oneByOne()})
	b.awaitWork("n1")
	_, err := b.CancelRun(b.token("pat", suilv1.AccessRole_ACCESS_ROLE_PLANNER), &suilv1.CancelRunRequest{RunId: id})
	b.wantCode(err, codes.PermissionDenied, "operator")
	if run := must(b.CancelRun(b.ctx, &suilv1.CancelRunRequest{RunId: id}))(t).GetRun(); run.GetFinishedAt() != nil {
		t.Errorf("the run ended before its operation did: %v", run)
	}
	release()
	b.want(b.watch(id), "canceled: n1 interrupted; untried n2")
	if !b.has("n1", "done") {
		t.Error("the command was cut short")
	}
}

func TestStoppingServerFinishesTheRunningNodes(t *testing.T) {
	b := newFixture(t, 2).start()
	release := b.hold("n1")
	id := b.begin(&suilv1.StartRunRequest{Mode: apply, Rollout: oneByOne()})
	b.awaitWork("n1")
	b.stop()
	b.await("the run is stopped", func() bool {
		return must(b.GetRun(b.ctx, &suilv1.GetRunRequest{RunId: id}))(t).GetRun().GetMessage() != ""
	})
	_, err := b.StartRun(b.ctx, &suilv1.StartRunRequest{Mode: plan})
	b.wantCode(err, codes.Unavailable, "stopping")
	release()
	b.restart()
	b.want(b.watch(id), "interrupted: n1 changed; untried n2")
	b.wantMotd("first", "")
}

func TestSecondStopLetsOnlyTheCurrentOperationEnd(t *testing.T) {
	t.Parallel()
	for _, shared := range []bool{false, true} {
		t.Run(fmt.Sprint("shared=", shared), func(t *testing.T) {
			b := newFixture(t, 1)
			if shared {
				b.config.Store = testpg.Start(t).Database(t)
			}
			release := b.start().hold("n1")
			id := b.begin(&suilv1.StartRunRequest{Mode: apply})
			b.awaitWork("n1")
			b.stop()
			b.hurry()
			time.Sleep(time.Second) // Nothing signals that the request to stop has reached the node.
			release()
			b.restart()
			if row := b.watch(id).rows["n1"]; row.GetFailure().GetReason() != suilv1.FailureReason_FAILURE_REASON_INTERRUPTED || !b.has("n1", "done") {
				t.Errorf("the command finished: %t; the row is %v", b.has("n1", "done"), row)
			}
			b.wantMotd("")
		})
	}
}

func TestPanicFailsOnlyItsNode(t *testing.T) {
	b := newFixture(t, 2)
	keyFile := filepath.Join(b.config.Credentials, "key")
	key := must(ssh.ParseRawPrivateKey(must(os.ReadFile(keyFile))(t)))(t)
	locked := must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("word")))(t)
	b.check(os.WriteFile(keyFile+".locked", pem.EncodeToMemory(locked), 0o600))
	node := string(must(os.ReadFile(filepath.Join(b.site, "data/nodes/n2.yaml")))(t))
	b.write("data/nodes/n2.yaml", strings.Replace(node, "ssh_port", "ssh_key: "+keyFile+".locked, ssh_port", 1))
	b.config.Remote.Passphrase = func(string) ([]byte, error) { panic("broken") }

	b.want(b.start().run(&suilv1.StartRunRequest{Mode: plan}), "failed: n1 noop, n2 interrupted")
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply, Targets: only("n1")}), "succeeded: n1 changed")
}

func TestRetryStartsNothingTwice(t *testing.T) {
	b := newFixture(t, 1).start()
	req := &suilv1.StartRunRequest{Mode: apply, IdempotencyKey: "deploy-17"}
	ids := make(chan string)
	for range 4 {
		go func() {
			resp, err := b.StartRun(b.ctx, req)
			ids <- fmt.Sprint(resp.GetRun().GetId(), err)
		}()
	}
	if got := slices.Compact([]string{<-ids, <-ids, <-ids, <-ids}); len(got) != 1 {
		t.Errorf("one request got the answers %v", got)
	}
	id := b.watch("latest").GetId()
	b.restart()
	if again := b.begin(req); again != id || len(must(b.ListRuns(b.ctx, &suilv1.ListRunsRequest{}))(t).GetRuns()) != 1 {
		t.Errorf("after a restart the retry got run %s, want only %s", again, id)
	}
	_, err := b.StartRun(b.ctx, &suilv1.StartRunRequest{Mode: plan, IdempotencyKey: "deploy-17"})
	b.wantCode(err, codes.AlreadyExists, id)
}

func TestMisbehavingNodeFailsAlone(t *testing.T) {
	b := newFixture(t, 3)
	silent := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer silent.Close()
	b.addNode("n4", fmt.Sprintf("ssh_port: %d, timeout: 1s", silent.Addr().(*net.TCPAddr).Port))
	// Node 2 prints without end, and node 3 writes noise into its executor's connection.
	b.write("modules/app/main.star", appModule+`    if node.name == "n2":
        command("flood", run = "yes | head -c 50000000; false", only_if = "true")
    if node.name == "n3":
        command("noise", run = "for fd in /proc/$PPID/fd/[13-9]; do yes | head -c 60000 >$fd; done", only_if = "true")
`)
	applied := b.start().run(&suilv1.StartRunRequest{Mode: apply})
	b.want(applied, "failed: n1 changed, n2 apply, n3 unknown, n4 unreachable")
	if size := must(os.Stat(b.config.State + "/store.db"))(t).Size(); size > 20<<20 {
		t.Errorf("the flood grew the store to %d bytes", size)
	}
}

func TestBadRequestStartsNoRun(t *testing.T) {
	b := newFixture(t, 1).start()
	for _, c := range []struct {
		req  *suilv1.StartRunRequest
		code codes.Code
		text string
	}{
		{&suilv1.StartRunRequest{}, codes.InvalidArgument, "mode"},
		{&suilv1.StartRunRequest{Mode: apply, Trigger: suilv1.Trigger_TRIGGER_INTERVAL}, codes.InvalidArgument, "trigger"},
		{&suilv1.StartRunRequest{Mode: apply, Targets: only("n9")}, codes.NotFound, "n9"},
		{&suilv1.StartRunRequest{Mode: apply, Targets: only("[")}, codes.InvalidArgument, "["},
		{&suilv1.StartRunRequest{Mode: apply, Modules: []string{"nginx"}}, codes.NotFound, "nginx"},
		{&suilv1.StartRunRequest{Mode: apply, Revision: "zz"}, codes.NotFound, "revision"},
		{&suilv1.StartRunRequest{Mode: apply, PlanId: "zz"}, codes.NotFound, "run"},
		{&suilv1.StartRunRequest{Mode: apply, Rollout: &suilv1.Rollout{Waves: []*suilv1.Amount{count(0)}}}, codes.InvalidArgument, "wave"},
		{&suilv1.StartRunRequest{Mode: apply, Rollout: &suilv1.Rollout{Order: []*suilv1.Selector{only("n9")}}}, codes.NotFound, "n9"},
		{&suilv1.StartRunRequest{Mode: apply, BootstrapUser: strings.Repeat("x", 3<<20)}, codes.ResourceExhausted, "larger"},
	} {
		_, err := b.StartRun(b.ctx, c.req)
		b.wantCode(err, c.code, c.text)
	}
	_, err := b.GetRun(b.ctx, &suilv1.GetRunRequest{RunId: "latest"})
	b.wantCode(err, codes.NotFound, "no run")
}
