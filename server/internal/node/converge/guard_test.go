package converge_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// withDaemon declares a guarded file that a daemon reads when it is reloaded.
// Logins work while the daemon has read anything but "deny".
func withDaemon(n *node, content string, between func()) {
	n.write("config", "allow")
	n.write("loaded", "allow")
	config := n.file("config", content)
	config.Guard = true
	between()
	n.handler("cp config loaded", config)
	n.login.Confirm = func(context.Context) error {
		if n.read("loaded") == "deny" {
			return errors.New("permission denied")
		}
		return nil
	}
}

func TestAChangeThatBlocksLoginsIsUndoneAndReloaded(t *testing.T) {
	n := newNode(t)
	withDaemon(n, "deny", func() { n.command("other stage", "touch 'other stage'") })
	n.file("rest of module", "x")
	n.module(catalog.Module{Name: "other"})
	n.file("other module", "x")
	n.apply().want("reverted changed reverted skipped changed").fails("reverted", "permission denied")
	n.wantFile("config", "allow")
	n.wantFile("loaded", "allow")
	if len(n.memory.Owed) > 0 {
		t.Errorf("%v is owed", n.memory.Owed)
	}
}

func TestOnlyALoginThatTimedOutPutsBlameOnTheLink(t *testing.T) {
	t.Parallel()
	for why, slow := range map[error]bool{fmt.Errorf("connecting: %w", context.DeadlineExceeded): true, errors.New("connection refused"): false} {
		t.Run(why.Error(), func(t *testing.T) {
			n := newNode(t)
			n.file("config", "x").Guard = true
			n.login.Confirm = func(context.Context) error {
				if n.read("config") == absent {
					return nil
				}
				return why
			}
			if hint := n.apply().fails("reverted", why.Error()).GetFailure().GetHint(); strings.Contains(hint, "too slow") != slow {
				t.Errorf("the hint is %q", hint)
			}
		})
	}
}

func TestAFileThatRefreshesSomethingGuardedIsUndoneWithIt(t *testing.T) {
	n := newNode(t)
	withDaemon(n, "deny", func() {})
	n.catalog.Resources[0].Guard, n.catalog.Resources[1].Guard = false, true
	n.apply().want("reverted reverted").fails("reverted", "permission denied")
	n.wantFile("loaded", "allow")
}

func TestAConfirmedChangeOutlivesTheExecutor(t *testing.T) {
	n := newNode(t)
	withDaemon(n, "allow more", func() {})
	n.apply().want("changed changed").sent(2)
	n.wantFile("loaded", "allow more")
}

func TestAGuardedChangeThatCannotBeTestedIsUndone(t *testing.T) {
	n := newNode(t)
	withDaemon(n, "deny", func() { n.command("fails", "false") })
	n.apply().want("reverted failed skipped").fails("apply", "command[fails]")
	n.wantFile("config", "allow")
}

func TestAGuardedChangeWhoseRefreshIsLeftOutIsRefused(t *testing.T) {
	for name, fileIsGuarded := range map[string]bool{"a guarded file": true, "a guarded refresh": false} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			n.write("config", "allow")
			config := n.file("config", "deny")
			config.Guard = fileIsGuarded
			config.OmittedRefreshes = []catalog.OmittedRefresh{{ID: kind.ID{Kind: "service", Name: "door"}, Module: "doors", Guard: !fileIsGuarded}}
			n.login.Confirm = func(context.Context) error { return nil }
			n.plan().want("failed")
			n.apply().want("failed").fails("apply", "add doors to --module")
			n.wantFile("config", "allow")

			n.write("config", "deny")
			n.apply().want("unchanged")
		})
	}
}

func TestALoginBeingSetUpIsTestedLast(t *testing.T) {
	n := newNode(t)
	n.file("user", "x").Guard = true
	n.command("other stage", "touch 'other stage'")
	n.file("key", "x").Guard = true
	n.login.Bootstrap = true
	logins := 0
	n.login.Confirm = func(context.Context) error {
		logins++
		n.wantFile("key", "x")
		return nil
	}
	n.apply().sent(3)
	if logins != 1 {
		t.Errorf("%d logins, want 1", logins)
	}
}

func TestANodeThatLosesTheConnectionUndoesByItself(t *testing.T) {
	n := newNode(t)
	withDaemon(n, "allow more", func() {})
	n.onEvent = func(e *suilv1.Event) {
		if e.GetNodeProgressed().GetPhase() == suilv1.Phase_PHASE_CONFIRMING {
			_ = n.session.Close()
		}
	}
	n.apply().want("reverted reverted").fails("reverted", "the connection ended")
	n.wantFile("config", "allow")
	n.wantFile("loaded", "allow")
}

func TestAGuardedChangeThatWasRestoredNeedsNoLogin(t *testing.T) {
	n := newNode(t)
	refused := kind.Writing{Set: kind.Set{SetValidator: kind.Argv{"false"}}}
	n.add("file", "f", &kind.File{Path: n.path("f"), Writing: refused}).Guard = true
	n.module(catalog.Module{Name: "other"})
	n.command("f", "echo later >f")
	n.catalog.Resources[1].Unguarded = true
	n.login.Confirm = func(context.Context) error {
		t.Error("a login was tried")
		return nil
	}
	n.apply().want("failed changed").fails("apply", "restored")
	n.wantFile("f", "later\n")
}

// closedByNologin makes logins fail while the file nologin exists, and returns how many have been tried.
func closedByNologin(n *node) (logins *int) {
	logins = new(int)
	n.login.Confirm = func(context.Context) error {
		if *logins++; n.read("nologin") != absent {
			return errors.New("closed")
		}
		return nil
	}
	return logins
}

func TestOneLoginConfirmsAllOrdinaryChanges(t *testing.T) {
	n := newNode(t)
	logins := closedByNologin(n)
	n.file("a", "x")
	n.command("b", "touch b")
	n.file("c", "x")
	n.apply().sent(3)
	n.apply().sent(0)
	if *logins != 1 {
		t.Errorf("%d logins, want 1", *logins)
	}
}

func TestOrdinaryChangesOutliveTheUndoOfAnUrgentOne(t *testing.T) {
	n := newNode(t)
	closedByNologin(n)
	n.file("a", "x")
	n.file("nologin", "x").Guard = true
	n.apply().want("changed reverted").fails("reverted", "closed")
	n.wantFile("a", "x")
}

func TestWhatHasNoUndoStaysChangedAndKeepsItsRestartOwed(t *testing.T) {
	n := newNode(t)
	closedByNologin(n)
	install := n.add("command", "install", &kind.Command{Run: n.sh("touch installed"), Creates: n.path("installed")})
	install.Guard = true
	gate := n.add("command", "gate", &kind.Command{Run: n.sh("false"), Creates: n.path("open")})
	n.handler("touch restarted", install)
	n.apply().want("changed failed skipped")

	gate.Desired.(*kind.Command).Run = n.sh("touch open")
	n.apply().want("unchanged changed changed")
	n.wantFile("restarted", "")
}

func TestAnUndoIsUnknownUntilALoginWorks(t *testing.T) {
	n := newNode(t)
	closedByNologin(n)
	n.file("a", "x")
	n.command("nologin", "touch nologin")
	n.apply().want("unknown changed").fails("unknown", "command[nologin]")
}
