package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// startInWaves starts an apply that takes one node at a time, and goes on after failures.
func (f *fixture) startInWaves(nodes ...string) string {
	f.Helper()
	return must(suilv1.NewRunServiceClient(f.conn).StartRun(f.admin, &suilv1.StartRunRequest{
		Mode: applyMode, Targets: &suilv1.Selector{Nodes: nodes},
		Rollout: &suilv1.Rollout{
			Waves:       []*suilv1.Amount{{Kind: &suilv1.Amount_Count{Count: 1}}},
			MaxFailures: &suilv1.Amount{Kind: &suilv1.Amount_Percent{Percent: 100}},
		},
	}))(f).GetRun().GetId()
}

func TestARunIsFollowedByReloadingAndCanceled(t *testing.T) {
	f := newFixture(t)
	f.addNodes("", "cancel1", "cancel2")
	release := f.hold("cancel1")
	id := f.startInWaves("cancel1", "cancel2")
	v := f.visitor(operatorRole)
	f.await("the first node works", func() bool { return strings.Contains(v.get("/runs/"+id).text, "command[work]") })

	page := v.get("/runs/"+id).want(http.StatusOK, "Wave 1 cancel1 running", "Wave 2 cancel2 waiting", "Reload")
	page.follow("cancel2").want(http.StatusOK, "No report yet")
	v.get("/runs?node=cancel1&state=running").want(http.StatusOK, "1 running 1 waiting")
	f.visitor(viewerRole).get("/runs/" + id).lacks("Cancel")

	page.follow("Cancel").want(http.StatusOK, "cancel1", "1 node untried").submit().want(http.StatusOK)
	release()
	f.finish(id)
	v.get("/runs/"+id).want(http.StatusOK, "canceled", "cancel2 not tried").lacks("Reload", "Cancel…")
	v.get("/runs/"+id+"/cancel").want(http.StatusConflict, "has ended")
	v.get("/runs?node=cancel1&state=running").want(http.StatusOK, "No run matches")
	v.get("/runs?node=cancel1&state=canceled&mode=apply").follow(id[len(id)-12:]).want(http.StatusOK, "canceled")
	f.wantOn("cancel2", "motd", "")

	for _, query := range []string{"view=nodes&state=odd", "view=nodes&waves=x", "page=-1", "after=x"} {
		v.get("/runs/" + id + "?" + query).want(http.StatusBadRequest)
	}
	v.get("/runs?state=odd").want(http.StatusBadRequest)
	v.get("/runs/" + id + "/nodes/nobody").want(http.StatusNotFound)
	v.get("/runs/"+id+"?view=nodes&page=900").want(http.StatusOK, "Nothing matches")
}

func TestWhatANodePrintsStaysTextAndStaysShort(t *testing.T) {
	f := newFixture(t)
	const markup = `</pre></div><img src=x onerror="document.title='owned'"><script>document.title='owned'</script><a id="live" href="/x">`
	f.addNodes("", "hostile1")
	f.writeOn("hostile1", "broken", strings.Repeat("<<<< noise >>>>\n", 100_000)+markup+"\n\x1b[2J\u202etxt.exe\n")
	release := f.hold("hostile1")
	id := f.start(applyMode, "hostile1")

	// The text arrives through the script first, and then with a whole page.
	b := f.tab(viewerRole, "/runs/"+id)
	b.awaitText("command[work]")
	release()
	for _, path := range []string{"", "/runs/" + id, "/runs/" + id + "/nodes/hostile1"} {
		if path != "" {
			b.open(path)
		}
		b.awaitText(markup)
		b.awaitText(`\x1b[2J\u202etxt.exe`)
		if inTab(b, chromedp.Evaluate[bool](`document.title === "owned" || document.querySelector("main img, main script") !== null`)) {
			t.Errorf("the node's text became markup in %q", path)
		}
	}
	f.finish(id)
	b.look("report")
	f.visitor(viewerRole).get("/runs/"+id).follow("See all that was kept").want(http.StatusOK, "[earlier output left out] <<<< noise >>>> <<<<")
	if size := len(f.visitor(viewerRole).get("/runs/" + id).html); size > 50_000 {
		t.Errorf("the page has %d bytes", size)
	}
}
