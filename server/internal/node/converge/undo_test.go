package converge_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

func TestAnUndoRepeatsOnlyTheCommandsThatReloadTheWayIn(t *testing.T) {
	for _, c := range []struct{ script, outcome, ran string }{
		{"cat config >>ran", "changed", "new"},
		{"cat config >>ran; : ssh db migrate", "changed", "new"},
		{"cat config >>ran; : systemctl reload ssh", "reverted", "newold"},
		{"cat config >>ran; : iptables-restore", "reverted", "newold"},
	} {
		n := newNode(t)
		closedByNologin(n)
		n.write("config", "old")
		n.handler(c.script, n.file("config", "new"))
		n.file("nologin", "x")
		n.apply().want("reverted "+c.outcome+" reverted").fails("reverted", "closed")
		n.wantFile("ran", c.ran)
	}
}

func TestACommandIsRepeatedIfNothingElseOpensTheWayIn(t *testing.T) {
	n := newNode(t)
	withDaemon(n, "deny", func() {})
	n.catalog.Resources[0].Guard = false
	n.apply().want("reverted changed").fails("reverted", "permission denied")
	n.wantFile("loaded", "allow")
}

func TestAnUrgentChangeNeedsNoRefreshOfAnApplication(t *testing.T) {
	n := newNode(t)
	closedByNologin(n)
	n.write(".ssh/authorized_keys", "old")
	keys := n.file(".ssh/authorized_keys", "new")
	keys.Guard = true
	keys.OmittedRefreshes = []catalog.OmittedRefresh{{ID: kind.ID{Kind: "service", Name: "cron"}, Module: "services"}}
	n.handler("false", keys)
	n.apply().want("changed failed").fails("apply", "command[handler]")
	n.wantFile(".ssh/authorized_keys", "new")
}

func TestACommandFindsNothingLeftOfARemovedFile(t *testing.T) {
	n := newNode(t)
	logins := closedByNologin(n)
	n.write("placeholder", "x")
	config := n.file("config", "x")
	n.add("file", "placeholder", &kind.File{Path: n.path("placeholder"), State: kind.Absent})
	n.command("done", `test "$(stat -c %h link)" = 1 && touch done`)
	n.handler("true", config)
	if err := os.Link(n.path("placeholder"), n.path("link")); err != nil {
		t.Fatal(err)
	}
	n.apply().want("changed changed changed changed")
	if *logins != 2 {
		t.Errorf("%d logins, want 2", *logins)
	}
}

func TestALoginThatFailsHalfWayUndoesNothing(t *testing.T) {
	n := newNode(t)
	n.write("shell", "old")
	n.login.Confirm = func(context.Context) error {
		if n.read("shell") == absent {
			return errors.New("no shell")
		}
		return nil
	}
	n.write("large", strings.Repeat("x", 1<<20))
	n.file("large", "small")
	n.command("removed", "rm shell; touch removed")
	n.file("larger", "x")
	n.write("larger", strings.Repeat("x", 1<<20))
	n.command("installed", "touch shell installed")
	n.apply().want("changed changed changed changed")
}

func TestTheReportOfALockOutIsShort(t *testing.T) {
	n := newNode(t)
	n.login.Confirm = func(context.Context) error {
		if n.read("f0") != absent || n.read("nologin") != absent {
			return fault.Errorf("closed").Hint("open it")
		}
		return nil
	}
	n.file("f0", "x")
	if message := n.apply().want("reverted").GetResources()[0].GetMessage(); strings.Contains(message, "\n") {
		t.Errorf("the message has several lines: %q", message)
	}

	for i := range 64 {
		n.file(fmt.Sprint("f", i+1), "x")
	}
	n.command("nologin", "touch nologin")
	failure := n.apply().fails("unknown", "and 61 more").GetFailure()
	if text := failure.GetMessage() + failure.GetHint(); len(text) > 1500 {
		t.Errorf("the failure takes %d bytes: %s", len(text), text)
	}
}
