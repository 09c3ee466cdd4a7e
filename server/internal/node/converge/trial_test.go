package converge_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"suil.dev/suil/server/internal/resource/kind"
)

// newTrialNode is newNode, for a test whose plans need a mount namespace.
func newTrialNode(t *testing.T) *node {
	t.Helper()
	if out, err := exec.Command("unshare", "--mount", "true").CombinedOutput(); err != nil {
		t.Skipf("this needs a mount namespace: %v: %s", err, out)
	}
	return newNode(t)
}

func (n *node) validated(name, content string, w kind.Writing) declared {
	return n.add("file", n.path(name), &kind.File{Path: n.path(name), Content: &content, Writing: w})
}

func TestAPlanShowsAValidatorTheNewContentAndChangesNothing(t *testing.T) {
	n := newTrialNode(t)
	const content = "it's `touch a` $(touch b) \\n %s\n\xff\n"
	n.write("want", content)
	n.write("old", "old")
	n.validated("new 'dir'/-f.conf", content, kind.Writing{Validator: kind.Argv{"cmp", "%s", n.path("want")}})
	n.validated("old", "bad", kind.Writing{Validator: n.sh(`echo "$(cat old) becomes $(cat %s)"; exit 3`)})

	plan := n.plan().want("would_change failed").fails("apply", "validate would refuse the new content: exit status 3")
	if got := plan.GetResources()[1].GetOutput(); got != "old becomes bad\n" {
		t.Errorf("the validator printed %q", got)
	}
	if entries, err := os.ReadDir(n.dir); err != nil || len(entries) != 2 {
		t.Errorf("the plan left %v, %v", entries, err)
	}
	n.wantFile("old", "old")
	n.apply().want("changed failed")
}

func TestARefusalFailsAPlanUnlessAnEarlierChangeMayMendIt(t *testing.T) {
	for name, c := range map[string]struct {
		earlier func(*node)
		want    string
	}{
		"the file that it needs": {func(n *node) { n.file("sub/needed", "x") }, "would_change would_change"},
		"another file":           {func(n *node) { n.file("other", "x") }, "would_change failed"},
		"a site's command":       {func(n *node) { n.command("sub", "mkdir sub; touch sub/needed") }, "would_change would_change"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newTrialNode(t)
			c.earlier(n)
			n.validated("f", "x", kind.Writing{Validator: n.sh("test -f %s && test -f sub/needed")})
			n.plan().want(c.want)
			n.apply().want(strings.ReplaceAll(c.want, "would_change", "changed"))
		})
	}
}

func TestAPlanTriesASetWholeAndToleratesOldErrors(t *testing.T) {
	n := newTrialNode(t)
	same := kind.Writing{Set: kind.Set{SetValidator: n.sh("cmp a b")}}
	n.validated("a", "1", same)
	b := n.validated("b", "1", same)
	n.plan().want("would_change would_change")
	b.Desired.(*kind.File).Content = new("2")
	n.plan().want("failed failed")

	n.reset()
	n.write("theirs.conf", "bad")
	ours := n.validated("ours.conf", "good", kind.Writing{Set: kind.Set{SetValidator: n.sh("! grep -H bad *.conf"), TolerateErrors: true}})
	n.plan().want("would_change")
	ours.Desired.(*kind.File).Content = new("bad")
	n.plan().want("failed")
}

func TestAPlanTriesACheckAfterChangesIfItSaysWhatItReads(t *testing.T) {
	n := newTrialNode(t)
	n.write("conf/f", "good")
	n.add("symlink", "l", &kind.Symlink{Path: n.path("l"), Target: "elsewhere"})
	f := n.file("conf/f", "bad")
	check := &kind.Check{Run: n.sh("grep -q good conf/f")}
	n.add("check", "c", check)
	n.plan().want("would_change would_change known_after_apply")

	check.Reads = []string{n.path("conf")}
	n.plan().want("would_change would_change failed").fails("check", "it would not pass")
	n.write("conf/f", "bad")
	f.Desired.(*kind.File).Content = new("good")
	n.plan().want("would_change would_change unchanged")
}

func TestWhatAValidatorSaysOfASecretIsWithheldInAPlan(t *testing.T) {
	n := newTrialNode(t)
	n.validated("f", "hunter2", kind.Writing{Validator: n.sh("tr a-z A-Z <%s; false")}).Sensitive = []string{"content"}
	if plan := n.plan().want("failed"); strings.Contains(strings.ToLower(plan.String()), "hunter2") {
		t.Errorf("the plan shows the secret: %v", plan.Report)
	}
}

func TestAPlanDoesNotRefuseAFileHalfWayThroughItsEdits(t *testing.T) {
	n := newTrialNode(t)
	for _, text := range []string{"begin", "end"} {
		n.line("f", text).Desired.(*kind.Line).Validator = kind.Argv{"grep", "-q", "end", "%s"}
	}
	n.plan().want("would_change would_change")
	n.apply().want("changed changed")
}
