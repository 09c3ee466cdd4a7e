package console_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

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
	f.visitor(operatorRole).get("/plans/"+plan.GetId()).want(http.StatusOK, "Applied in run").lacks("Apply…", "Reject…")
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
	operator.get(path).follow("Reject").submit("comment", "not today").want(http.StatusOK, "rejected", "not today").lacks("Approve…", "Apply…")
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
