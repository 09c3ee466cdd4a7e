package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
)

func TestFleetCountsFiltersAndSearches(t *testing.T) {
	f := newFixture(t)
	f.addNodes("team: fleet, env: staging", "fleet-good")
	f.addNodes("team: fleet", "fleet-bad", "fleet-new")
	f.writeOn("fleet-bad", "broken", "no space left")
	f.run(applyMode, "fleet-good")
	f.run(applyMode, "fleet-bad")
	v := f.visitor(viewerRole)

	all := v.get("/?label=team=fleet").want(http.StatusOK, "3 all nodes", "1 converged", "1 failed", "1 unknown", "failing for", "staging")
	v.get("/?period=week").want(http.StatusOK, "7 days ago", "As a table").lacks("Changes 0", "Failures 0")
	all.follow("1 failed").want(http.StatusOK, "1 node: failed", "fleet-bad", "1 converged").lacks("fleet-good", "fleet-new")

	v.get("/?name=eet-g").want(http.StatusOK, "fleet-good").lacks("fleet-bad")
	v.get("/?name=fleet&environment=staging").want(http.StatusOK, "fleet-good").lacks("fleet-bad")
	v.get("/?name=fleet&fact=cpus=*").want(http.StatusOK, "fleet-good", "fleet-bad").lacks("fleet-new")
	v.get("/?name=fleet&package=no-such-package").want(http.StatusOK, "fleet-new", "not known")
	v.get("/?name=fleet&state=drifted").want(http.StatusOK, "No node matches")
	v.get("/?name=nothing-is-called-so").want(http.StatusOK, "Nothing matches")
	v.get("/?environment=stagin").want(http.StatusOK, `no environment "stagin"`)
	for query, want := range map[string]string{
		"label=team": "name=value", "fact=kernel": "path=value", "fact=colour=red": "not a single fact", "package=a<": "a<",
		"state=happy": "no state", "period=year": "no period", "page=made-up": "page token",
	} {
		v.get("/?"+query).want(http.StatusBadRequest, want)
	}
}

func TestFleetPagesKeepTheirSearch(t *testing.T) {
	f := newFixture(t)
	files := map[string]string{}
	for i := range 52 {
		files[fmt.Sprintf("data/nodes/paged-%02d.yaml", i)] = fmt.Sprintf("deployment: {ssh_port: %d}\n", i+1) // Nothing connects to it.
	}
	f.editSite(files)
	first := f.visitor(viewerRole).get("/?name=paged-&state=unknown").want(http.StatusOK, "52 nodes: unknown", "paged-49").lacks("paged-50")
	last := first.follow("Next page").want(http.StatusOK, "52 nodes: unknown", "paged-50", "paged-51").lacks("paged-49", "Next page")
	last.follow("First page").want(http.StatusOK, "paged-00")
}

func TestDriftIsFollowedFromTheResourceToItsDiff(t *testing.T) {
	f := newFixture(t)
	f.addNodes("", "drifter")
	f.run(applyMode, "drifter")
	v := f.visitor(viewerRole)
	v.get("/drift?name=drifter").want(http.StatusOK, "No drift matches").lacks("Drifted now")
	v.get("/compliance?module=app&name=drifter").want(http.StatusOK, "passing").lacks("Failing controls")

	const edit = "<script>by hand</script>"
	f.writeOn("drifter", "motd", edit+"\n")
	f.run(planMode, "drifter")
	motd := "file[" + f.home("drifter", "motd") + "]"
	v.get("/nodes/drifter").want(http.StatusOK, "Drifted.", motd, "-"+edit, "+welcome")
	v.get("/drift?name=drifter").follow("Drifted now: 1 node").want(http.StatusOK, "1 node: drifted", "drifter")
	failing := v.get("/compliance?module=app&name=drifter&state=failing").want(http.StatusOK, "Failing controls", motd)
	failing.follow("Passing").want(http.StatusOK, "None of 1 node")
	v.get("/compliance?module=app&node=drifter").want(http.StatusOK, motd+" failing")
	v.get("/compliance").want(http.StatusOK, "Choose the controls").follow("app").want(http.StatusOK, "of the module app")

	f.run(applyMode, "drifter")
	v.get("/drift?name=drifter&resource=motd").want(http.StatusOK, motd+" 1 drifter ×1").follow(motd).want(http.StatusOK, "corrected on demand", "content")
	v.get("/drift?name=drifter&view=runs&resource=/etc/other").want(http.StatusOK, "No drift matches")
	history := v.get("/nodes/drifter?tab=history").want(http.StatusOK, "changed drift", "-"+edit)
	if strings.Contains(history.html, edit) {
		t.Error("a file's content became markup")
	}
	history.follow("All runs").want(http.StatusOK, "plan would change")
}

func TestNodeSaysWhyItFailsAndWhereItsValuesComeFrom(t *testing.T) {
	f := newFixture(t)
	f.addNodes("", "explained")
	f.setMotd("its own", "explained")
	v := f.visitor(viewerRole)
	v.get("/nodes/explained").want(http.StatusOK, "Unknown.").lacks("Pause")
	v.get("/nodes/explained?tab=facts").want(http.StatusOK, "are known")
	v.get("/nodes/explained?tab=packages").want(http.StatusOK, "are not known")

	f.writeOn("explained", "broken", "no space left")
	f.run(applyMode, "explained")
	node := v.get("/nodes/explained").want(http.StatusOK, "Failing since", "command[work]", "no space left")
	node.follow("Facts").want(http.StatusOK, must(os.Hostname())(t))
	node.follow("Resources").want(http.StatusOK, "command[work]", "modules/app/main.star:")
	v.get("/nodes/explained?tab=resources&find=MOTD").want(http.StatusOK, "/motd]").lacks("command[work] ")
	config := node.follow("Config").want(http.StatusOK,
		"vars.motd its own data/nodes/explained.yaml:6", "overrides data/roles/app.yaml:2", "deployment.ssh_user tester data/common.yaml:1")
	config.follow("vars.motd").want(http.StatusOK, "welcome overridden", "its own in effect")

	for _, path := range []string{"/nodes/explaine", "/nodes/explaine*", "/nodes/%ff", "/nodes/explained?tab=other"} {
		v.get(path).want(http.StatusNotFound)
	}
}

func TestANodeIsPlannedPausedAndUnpaused(t *testing.T) {
	f := newFixture(t)
	f.addNodes("", "acted-on", "acted-beside")
	v := f.visitor(operatorRole)

	ask := v.get("/nodes/acted-on").follow("Pause").want(http.StatusOK, "Pause acted-on?")
	ask.submit("for", "soon", "reason", "disk swap").want(http.StatusBadRequest, `"soon"`)
	action, form := ask.form("reason", "disk swap")
	f.visitor(viewerRole).post(action, form).want(http.StatusForbidden)
	v.post("/nodes/"+url.PathEscape("acted-*")+"/pause", form).want(http.StatusNotFound)
	v.post(action, form)
	paused := v.post(action, form).want(http.StatusOK, "Paused by user:"+v.name)
	if n := strings.Count(paused.text, "disk swap"); n != 1 {
		t.Errorf("the node has %d pauses", n)
	}
	v.get("/?name=acted&state=paused").want(http.StatusOK, "acted-on").lacks("acted-beside")

	v.get("/nodes/acted-beside/pause").submit("reason", "another matter").want(http.StatusOK, "another matter").lacks("disk swap")
	paused.follow("Unpause").want(http.StatusOK, "disk swap").submit().want(http.StatusOK).lacks("Paused by")
	v.get("/nodes/acted-on/unpause").want(http.StatusConflict, "is not paused")

	planned := v.get("/nodes/acted-on").follow("Plan").submit()
	run := f.finish(planned.path[strings.LastIndex(planned.path, "/")+1:])
	if run.GetMode() != planMode || run.GetCounts().GetTotal() != 1 {
		t.Errorf("the run is %v, want a plan of one node", run)
	}
	if _, err := os.Stat(f.home("acted-on", "motd")); err == nil {
		t.Error("the plan changed the node")
	}
}

func TestUnpauseAsksAgainAboutAPauseThatItDidNotShow(t *testing.T) {
	f := newFixture(t)
	f.addNodes("", "twice-paused")
	ann, bob := f.visitor(operatorRole), f.visitor(operatorRole)
	ask := bob.get("/nodes/twice-paused/pause").submit("reason", "disk swap").follow("Unpause")
	ann.get("/nodes/twice-paused/pause").submit("reason", "restoring").want(http.StatusOK)

	again := ask.submit().want(http.StatusConflict, "a new pause, by user:"+ann.name, "disk swap", "restoring")
	bob.get("/nodes/twice-paused").want(http.StatusOK, "disk swap", "restoring")
	again.submit().want(http.StatusOK).lacks("Paused by")
}

func TestALabelLinksToItsNodesWhateverItsValue(t *testing.T) {
	f := newFixture(t)
	f.addNodes(`dc: "Dublin 2", owners: "ann,bob", rule: "a=b <c>", said: '"so"'`, "labelled")
	f.addNodes("dc: Dublin, owners: ann, rule: a=b, said: so", "lookalike")
	v := f.visitor(viewerRole)
	node := v.get("/nodes/labelled")
	for _, name := range []string{"dc=", "owners=", "rule=", "said="} {
		node.follow(name).want(http.StatusOK, "labelled").lacks("lookalike")
	}
	v.get("/?label="+url.QueryEscape("dc=Dublin, rule=a=b")).want(http.StatusOK, "lookalike").lacks("labelled")
	v.get("/?label="+url.QueryEscape("dc=Dublin 2")).want(http.StatusBadRequest, `dc="Dublin 2"`)
}

func TestARoleWithASpaceLinksToItsNodes(t *testing.T) {
	f := newFixture(t)
	f.editSite(map[string]string{"data/roles/front desk.yaml": "vars: {}\n", "data/nodes/reception.yaml": "role: front desk\ndeployment: {ssh_port: 99}\n"})
	v := f.visitor(viewerRole)
	for _, path := range []string{"/nodes/reception", "/?name=reception"} {
		v.get(path).follow("front desk").want(http.StatusOK, "1 all nodes", "reception")
	}
}

func TestTheFleetsScreensFitAPhone(t *testing.T) {
	f := newFixture(t)
	const node = "a-node-with-a-name-as-long-as-some-are.fleet.example.com"
	f.addNodes("env: staging", node)
	f.run(applyMode, node)
	f.writeOn(node, "motd", strings.Repeat("long", 100))
	f.run(applyMode, node)
	b := f.tab(operatorRole, "/")
	for name, path := range map[string]string{
		"fleet": "/", "drift": "/drift", "compliance": "/compliance?module=app&name=" + node,
		"node": "/nodes/" + node, "node-history": "/nodes/" + node + "?tab=history", "node-config": "/nodes/" + node + "?tab=config",
	} {
		b.open(path)
		b.look(name)
	}
}
