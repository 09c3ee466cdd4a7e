package converge_test

import (
	"context"
	"testing"

	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/kind"
)

// awaitSetUp declares a check during which something else changes the node, once.
func (n *node) awaitSetUp(script string) {
	n.add("check", "ready", &kind.Check{Run: n.sh("test -e ready || { sleep 0.3; " + script + "; touch ready; }")})
}

func TestWhatFollowsACheckThatWaitedIsJudgedByTheNodeAsItThenIs(t *testing.T) {
	n := newNode(t)
	n.write("same", "good")
	n.awaitSetUp("echo bad >same; echo stock >conf; touch made")
	n.file("same", "good")
	n.command("made", "touch ran made")
	n.line("conf", "extra")
	n.apply().want("unchanged changed unchanged changed")
	n.wantFile("same", "good")
	n.wantFile("ran", absent)
	n.wantFile("conf", "stock\nextra\n")
}

func TestAChangeThatAWaitBringsIsPlannedAndCallsTheHooks(t *testing.T) {
	for want, run := range map[string]func(*node) report{"unchanged would_change": (*node).plan, "unchanged changed": (*node).apply} {
		t.Run(want, func(t *testing.T) {
			n := newNode(t)
			n.write("same", "good")
			n.awaitSetUp("echo bad >same")
			n.file("same", "good")
			var hooked int
			n.job.BeforeChange = func(context.Context, *converge.Session) (bool, error) { hooked++; return false, nil }
			if run(n).want(want); hooked != 1 {
				t.Errorf("the hooks were called %d times", hooked)
			}
		})
	}
}

func TestASlowCheckRunsOnceIfTheNodeStaysAsItWas(t *testing.T) {
	n := newNode(t)
	n.write("etc/same", "good")
	n.write("log", "")
	n.add("check", "slow", &kind.Check{Run: n.sh("echo ran >>log; sleep 0.3")})
	n.file("etc/same", "good")
	n.apply().want("unchanged unchanged")
	n.wantFile("log", "ran\n")
}
