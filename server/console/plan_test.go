package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// wantOn checks a file of a node, without Suil. A missing file is empty.
func (f *fixture) wantOn(node, file, want string) {
	f.Helper()
	if got, _ := os.ReadFile(f.home(node, file)); string(got) != want {
		f.Errorf("%s on %s holds %q, want %q", file, node, got, want)
	}
}

// appliesOn returns the applies that have included a node.
func (f *fixture) appliesOn(node string) []*suilv1.Run {
	f.Helper()
	return must(suilv1.NewHistoryServiceClient(f.conn).ListRuns(f.admin, &suilv1.ListRunsRequest{Node: node, Mode: applyMode}))(f).GetRuns()
}

// addNodesWith adds nodes whose role has only the module of that name.
func (f *fixture) addNodesWith(module string, files map[string]string, names ...string) {
	f.Helper()
	f.addNodes("", names...)
	files["data/roles/"+module+".yaml"] = "modules: [" + module + "]\nvars: {motd: hello}\n"
	for _, name := range names {
		path := "data/nodes/" + name + ".yaml"
		files[path] = strings.Replace(f.siteFile(path), "role: app", "role: "+module, 1)
	}
	f.editSite(files)
}

func TestAPlanPutsTheOddHostFirstAndShowsWhatMustNotBeMissed(t *testing.T) {
	f := newFixture(t)
	// The nodes share one folder, so that their paths are equal. A plan changes nothing there.
	common, nodes := t.TempDir(), []string{"odd1", "odd2", "odd3", "odd4"}
	f.check(os.WriteFile(common+"/old", []byte("legacy\n"), 0o644))
	f.check(os.WriteFile(common+"/conf", []byte("workers = 1\n"), 0o644))
	f.addNodesWith("odd", map[string]string{
		"modules/odd/module.yaml": "description: Differs on one node.\n",
		"modules/odd/main.star": fmt.Sprintf(`
def resources(config, node):
    conf = file(%[1]q + "/conf", content = "workers = %%d\n" %% (99 if node.name == "odd3" else 4))
    file(%[1]q + "/old", state = "absent")
    command("reload", run = "true", on_refresh = True, subscribe = [conf])
`, common),
	}, nodes...)
	plan := f.run(planMode, nodes...)

	v := f.visitor(viewerRole)
	page := v.get("/runs/"+plan.GetId()).want(http.StatusOK,
		"1 node stands out odd3", "differs from 3 other nodes", "3 nodes odd1 odd2 odd4", "4 nodes odd1 odd2 odd3 odd4",
		"Removals file["+common+"/old] on 4 nodes", "Takeovers", "Restarts command[reload] on 4 nodes", "Planned by user:admin").lacks("Apply…")
	if odd, usual := strings.Index(page.text, "+workers = 99"), strings.Index(page.text, "+workers = 4"); odd < 0 || usual < odd || strings.Count(page.text, "+workers = 4") != 1 {
		t.Errorf("want the odd diff, and then the usual one once: %s", page.text)
	}
	page.follow("Removals").want(http.StatusOK, "Only removals").lacks("+workers")
	page.follow("odd3").want(http.StatusOK, "+workers = 99").lacks("+workers = 4")
	page.follow("By node").want(http.StatusOK, "odd4 to change")
	f.tab(viewerRole, page.path).look("plan")
}

func TestAPlanIsApprovedAndAppliedOnceDespiteADoubleClick(t *testing.T) {
	f := newFixture(t)
	f.addNodes("env: production", "approved1")
	plan := f.run(applyMode, "approved1")

	b := f.tab(operatorRole, "/plans/"+plan.GetId())
	b.awaitText("needs 1 approval")
	b.click("#approve")
	b.awaitText("approved1")
	b.do(chromedp.SetValue(chromedp.CSS("[name=comment]"), "looks right"))
	b.click("main button")
	b.awaitText("looks right")
	f.wantOn("approved1", "motd", "")

	b.click("#apply")
	b.awaitText("Change 1 node")
	b.look("apply")
	b.do(chromedp.DoubleClick(chromedp.CSS("main button")))
	b.await(`document.querySelector("#heading .badge")?.innerText === "succeeded"`)
	f.wantOn("approved1", "motd", "welcome\n")
	if applies := f.appliesOn("approved1"); len(applies) != 1 || applies[0].GetPlanId() != plan.GetId() {
		t.Errorf("want one apply of the plan, got %v", applies)
	}
	f.visitor(operatorRole).get("/plans/"+plan.GetId()).want(http.StatusOK, "applied in run", "Used by run").lacks("Apply…", "Reject…")
}

func TestAnApplyThatIsSentTwiceStartsOneRun(t *testing.T) {
	f := newFixture(t)
	f.addNodes("", "twice1")
	question := f.visitor(operatorRole).get("/plans/" + f.run(planMode, "twice1").GetId()).follow("Apply")
	first, second := question.submit().want(http.StatusOK), question.submit().want(http.StatusOK)
	if applies := f.appliesOn("twice1"); len(applies) != 1 || first.path != second.path {
		t.Errorf("the forms led to %s and %s, and the applies are %v", first.path, second.path, applies)
	}
}

func TestOnlyWhatTheAPIAllowsIsDoneToAPlan(t *testing.T) {
	f := newFixture(t)
	f.addNodes("env: production", "refused1")
	path := "/plans/" + f.run(applyMode, "refused1").GetId()
	operator := f.visitor(operatorRole)

	f.visitor(viewerRole).get(path + "/approve").submit().want(http.StatusForbidden)
	operator.get(path+"/apply").want(http.StatusOK, "still needs 1 approval").submit().want(http.StatusConflict, "waits for approval")
	operator.get("/plans/latest/apply").want(http.StatusBadRequest)

	stale := operator.get(path + "/approve")
	operator.get(path).follow("Reject").submit("comment", "not today").want(http.StatusOK, "rejected", "not today").lacks("Approve…", "Apply…", "Expires")
	stale.submit().want(http.StatusConflict, "rejected")
	if applies := f.appliesOn("refused1"); len(applies) > 0 {
		t.Errorf("the plan was applied: %v", applies)
	}
}

func TestThePlanOfATaskOrOfAResumedRunIsApplied(t *testing.T) {
	f := newFixture(t)
	f.addNodesWith("chore", map[string]string{
		"modules/chore/module.yaml":     "description: Has a task.\ntasks:\n  note: {description: Writes., params: {properties: {text: {type: string}}}}\n",
		"modules/chore/main.star":       appModule,
		"modules/chore/tasks/note.star": "def resources(config, node, params):\n    file(node.vars.home + \"/note\", content = params.text)\n",
	}, "chore1")
	v := f.visitor(operatorRole)
	apply := func(plan *suilv1.Run) {
		f.finish(plan.GetId())
		f.finish(strings.TrimPrefix(v.get("/plans/"+plan.GetId()).follow("Apply").submit().want(http.StatusOK).path, "/runs/"))
	}

	apply(must(suilv1.NewActionServiceClient(f.conn).StartTask(f.admin, &suilv1.StartTaskRequest{
		Run:  &suilv1.StartRunRequest{Mode: planMode, Targets: &suilv1.Selector{Nodes: []string{"chore1"}}},
		Task: &suilv1.TaskCall{Name: "chore.note", Params: []*suilv1.Param{{Name: "text", Value: "done"}}},
	}))(f).GetRun())
	f.wantOn("chore1", "note", "done")

	f.writeOn("chore1", "broken", "no")
	failed := f.run(applyMode, "chore1")
	f.check(os.Remove(f.home("chore1", "broken")))
	apply(must(suilv1.NewRunServiceClient(f.conn).ResumeRun(f.admin, &suilv1.ResumeRunRequest{RunId: failed.GetId(), Mode: planMode}))(f).GetRun())
	if last := f.appliesOn("chore1")[0]; last.GetResumedFrom() != failed.GetId() || last.GetState() != suilv1.RunState_RUN_STATE_SUCCEEDED {
		t.Errorf("the last apply is %v", last)
	}
}

func TestAPlanShowsHowANodesOwnSettingsChange(t *testing.T) {
	f := newFixture(t)
	f.addNodes("rack: one", "moved1")
	f.run(applyMode, "moved1")
	const path = "data/nodes/moved1.yaml"
	f.editSite(map[string]string{path: strings.Replace(f.siteFile(path), "rack: one", "rack: two", 1)})
	f.visitor(viewerRole).get("/plans/"+f.run(planMode, "moved1").GetId()).want(http.StatusOK, "the node's labels.rack", "one → two")
}

func TestAnApproverIsToldThatANodeLeavesItsEnvironment(t *testing.T) {
	f := newFixture(t)
	f.addNodes("env: production", "leaves1")
	v := f.visitor(operatorRole)
	approved := v.get("/plans/" + f.run(applyMode, "leaves1").GetId()).follow("Approve").submit()
	f.finish(strings.TrimPrefix(approved.follow("Apply").submit().want(http.StatusOK).path, "/runs/"))

	const path = "data/nodes/leaves1.yaml"
	f.editSite(map[string]string{path: strings.Replace(f.siteFile(path), "env: production", "env: dev", 1)})
	v.get("/plans/"+f.run(applyMode, "leaves1").GetId()).want(http.StatusOK, "It affects leaves1.").follow("Approve").want(http.StatusOK,
		"the settings of 1", "out of the environment production", "It affects leaves1.", "labels.env of leaves1: production → dev")
}

func TestAPlanShowsItsRolloutAndThatItsRevisionIsADraft(t *testing.T) {
	f := newFixture(t)
	f.addNodes("env: production", "draft1")
	push := must(suilv1.NewRevisionServiceClient(f.conn).PushRevision(f.admin))(f)
	f.check(push.Send(&suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Header{Header: &suilv1.PushHeader{Draft: true}}}))
	for _, path := range []string{"data/common.yaml", "data/roles/app.yaml", "data/nodes/draft1.yaml", "modules/app/module.yaml", "modules/app/main.star"} {
		chunk := &suilv1.FileChunk{Path: path, Data: []byte(f.siteFile(path) + "# A draft.\n")}
		f.check(push.Send(&suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Chunk{Chunk: chunk}}))
	}
	plan := f.finish(must(suilv1.NewRunServiceClient(f.conn).StartRun(f.admin, &suilv1.StartRunRequest{
		Mode: planMode, Revision: must(push.CloseAndRecv())(f).GetRevision().GetId(),
		Rollout: &suilv1.Rollout{WaveWait: durationpb.New(time.Minute), MaxFailures: &suilv1.Amount{Kind: &suilv1.Amount_Percent{Percent: 40}}},
	}))(f).GetRun().GetId())

	facts := []string{"is a draft", "Wave wait 1m", "Max failures 40%"}
	f.visitor(operatorRole).get("/plans/"+plan.GetId()).want(http.StatusOK, facts...).want(http.StatusOK, "cwd "+f.home("draft1", "")).
		follow("Approve").want(http.StatusOK, facts...)
}

func TestAPauseIsToldBeforeAnApplyAndThePlanSaysHowThatEnded(t *testing.T) {
	f := newFixture(t)
	f.addNodes("env: production", "resting1")
	v, id := f.visitor(operatorRole), f.run(applyMode, "resting1").GetId()
	must(suilv1.NewScheduleServiceClient(f.conn).PauseNodes(f.admin, &suilv1.PauseNodesRequest{
		Targets: &suilv1.Selector{Nodes: []string{"resting1"}}, Duration: durationpb.New(time.Hour), Reason: "new disk",
	}))(f)
	question := v.get("/plans/"+id).follow("Approve").submit().follow("Apply").
		want(http.StatusOK, "skip 1 paused node, and still use up the approval: resting1", "new disk").lacks("Change 1 node")
	f.finish(strings.TrimPrefix(question.submit().path, "/runs/"))
	v.get("/plans/"+id).want(http.StatusOK, "apply failed").lacks("applied")
	v.get("/runs?mode=plan&node=resting1").want(http.StatusOK, "apply failed").lacks("applied")
}

func TestAPlanThatNeedsNoApprovalSaysThatItWasApplied(t *testing.T) {
	f := newFixture(t)
	f.addNodes("", "again1")
	v, path := f.visitor(operatorRole), "/plans/"+f.run(planMode, "again1").GetId()
	f.finish(strings.TrimPrefix(v.get(path).lacks("applied").follow("Apply").lacks("already").submit().path, "/runs/"))
	v.get(path).want(http.StatusOK, "applied in run").follow("Apply").want(http.StatusOK, "has had an apply already")
}

func TestAFreezeOrAScopeTakesAPlansButtonsAway(t *testing.T) {
	f := newFixture(t)
	f.addNodes("env: archive", "frozen1")
	f.addNodes("env: production", "beyond1")
	v, path := f.visitor(operatorRole), "/plans/"+f.run(planMode, "frozen1").GetId()
	v.get(path).want(http.StatusOK, "until the freeze ends").lacks("Apply…")
	v.get(path+"/apply").want(http.StatusOK, "until the freeze ends").submit().want(http.StatusConflict, "when the freeze has ended").lacks("--override-policy")

	token := must(suilv1.NewTokenServiceClient(f.conn).CreateToken(f.admin, &suilv1.CreateTokenRequest{Name: "stager", Role: operatorRole, Environments: []string{"staging"}}))(f)
	newVisitor(t, f.suild).post("/sign-in", url.Values{"token": {token.GetSecret()}, "next": {"/plans/" + f.run(applyMode, "beyond1").GetId()}}).
		want(http.StatusOK, "does not cover production").lacks("Approve…", "Reject…")
}

func TestAHookThatRunsOnEachNodeItselfIsShownOnce(t *testing.T) {
	t.Parallel()
	r := record(planMode, 3)
	for _, e := range r.events {
		if result := e.GetResourceFinished().GetResult(); result != nil {
			result.Id, result.Changes = &suilv1.ResourceId{Kind: "hook", Name: "app.drain on " + e.GetNode()}, nil
		}
	}
	r.visitor(t).get("/plans/big").want(http.StatusOK, "hook[app.drain on the node itself] on 3 nodes")
}
