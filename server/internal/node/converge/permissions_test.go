package converge_test

import (
	"io/fs"
	"os"
	"testing"

	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

func (n *node) mode(text string) *kind.ModeRule {
	n.t.Helper()
	rule, err := kind.ParseModeRule(text)
	if err != nil {
		n.t.Fatal(err)
	}
	return &rule
}

func (n *node) permissions(name, mode string) {
	n.add("permissions", n.path(name), &kind.Permissions{Path: n.path(name), Mode: n.mode(mode)})
}

func TestPermissionsFollowOtherChangesToTheirPathsAndCreateNothing(t *testing.T) {
	n := newNode(t)
	n.write("old", "")
	n.line("new", "x")
	n.add("file", "old", &kind.File{Path: n.path("old"), Mode: n.mode("u+x")})
	n.permissions("new", "o=")
	n.permissions("old", "o=")
	n.permissions("none", "o=")

	plan := n.plan().want("would_change would_change would_change would_change unchanged")
	for i, want := range map[int]string{2: "0640", 3: "0740"} {
		if got := plan.GetResources()[i].GetChanges()[0].GetAfter(); got != want {
			t.Errorf("the plan gives resource %d the mode %s, want %s", i, got, want)
		}
	}
	n.job.Approved = plan.Report
	n.apply().want("changed changed changed changed unchanged")
	for name, want := range map[string]fs.FileMode{"new": 0o640, "old": 0o740} {
		if info, err := os.Stat(n.path(name)); err != nil || info.Mode() != want {
			t.Errorf("%s is %v, %v, want %v", name, info, err, want)
		}
	}
	n.wantFile("none", absent)
}

func TestPermissionsLeaveNothingToTakeAway(t *testing.T) {
	n := newNode(t)
	n.write("f", "")
	n.permissions("f", "go=")
	n.apply().want("changed")
	n.reset()
	if left := n.plan().want("").GetUnmanaged(); len(left) > 0 {
		t.Errorf("the plan lists %v", left)
	}
}

func TestStandardErrorIsAnsweredAndAsSecretAsOutput(t *testing.T) {
	n := newNode(t)
	ask := func(script string) catalog.Probe {
		return catalog.Probe{Kind: catalog.ProbeCommand, Argv: []string{"/bin/sh", "-c", script}}
	}
	answers, err := (&converge.Session{Conn: n.connect(true)}).Prober("test", nil)(t.Context(), []catalog.Probe{ask("echo v1 >&2"), ask("echo same; id -u >&2")})
	if err != nil {
		t.Fatal(err)
	}
	if a := answers[0]; a.Stderr != "v1\n" || a.Text != "" || a.Sensitive || a.SensitiveStderr {
		t.Errorf("what anyone can see is answered as %+v", a)
	}
	if a := answers[1]; os.Geteuid() == 0 && (a.Sensitive || !a.SensitiveStderr) {
		t.Errorf("what only root sees is answered as %+v", a)
	}
}
