package converge_test

import (
	"fmt"
	"os"
	"os/user"
	"strings"
	"testing"

	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

func (n *node) wantHidden(r report, text string) {
	n.t.Helper()
	if all := fmt.Sprint(r.Report, n.events, n.memory); strings.Contains(all, text) {
		n.t.Errorf("%q shows in %s", text, all)
	}
}

func TestSensitivitySticksToAPath(t *testing.T) {
	n := newNode(t)
	quoting := kind.Writing{Validator: kind.Argv{"cat", "%s"}}
	n.add("line", "password", &kind.Line{Line: "2retnuh", Edit: kind.Edit{Path: n.path("f"), Writing: quoting}}).Sensitive = []string{"line"}
	n.line("f", "harmless")
	n.wantHidden(n.plan(), "2retnuh")
	n.wantHidden(n.apply().want("changed changed"), "2retnuh")
	if info, err := os.Stat(n.path("f")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the new file is %v, %v", info, err)
	}

	// The secret has left the site, but is still on the old side of the diff.
	if err := os.Symlink("f", n.path("alias")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"f", "alias"} {
		n.reset()
		n.add("file", name, &kind.File{Path: n.path(name), Content: new("public"), Writing: kind.Writing{Follow: new(true)}})
		r := n.plan().want("would_change")
		n.wantHidden(r, "2retnuh")
		if !r.GetResources()[0].GetChanges()[0].GetSensitive() {
			t.Errorf("the change to %s is not marked sensitive", name)
		}
	}
}

func TestOutputIsScrubbedAndMadeValid(t *testing.T) {
	n := newNode(t)
	n.catalog.Scrubber = secret.NewScrubber("hunter2")
	run := n.sh(`printf 'is hun'; printf 'ter2 \377\n'; cat; exit 1`)
	n.add("command", "c", &kind.Command{Run: run, Stdin: "hunter2", Creates: n.path("f")})
	r := n.apply().want("failed")
	n.wantHidden(r, "hunter2")
	if output := r.GetResources()[0].GetOutput(); output != "is (secret) \uFFFD\n(secret)" {
		t.Errorf("the output is %q", output)
	}
}

func TestTheOutputOfAProgramThatCanReadASecretIsWithheld(t *testing.T) {
	n := newNode(t)
	n.catalog.Scrubber = secret.NewScrubber("hunter2")
	n.add("command", "c", &kind.Command{Run: n.sh("tr a-z b-za; touch ran"), Stdin: "hunter2", Creates: n.path("ran")}).Sensitive = []string{"stdin"}
	n.file("key", "hunter2").Sensitive = []string{"content"}
	set := kind.Set{SetValidator: n.sh("tr a-z b-za <key; false")}
	n.add("file", "public", &kind.File{Path: n.path("public"), Content: new("x"), Writing: kind.Writing{Set: set}})
	r := n.apply().want("changed changed failed")
	n.wantHidden(r, "ivoufs")
	if output := r.GetResources()[2].GetOutput(); !strings.Contains(output, "withheld") {
		t.Errorf("the output is %q", output)
	}
}

func TestAPlanShowsAllThatACommandIsGivenButItsSecrets(t *testing.T) {
	for _, attribute := range []string{"cwd", "env", "stdin"} {
		t.Run(attribute, func(t *testing.T) {
			n := newNode(t)
			given := map[string]string{"cwd": "public-cwd", "env": "public-env", "stdin": "public-stdin", attribute: "2retnuh"}
			n.write(given["cwd"]+"/f", "")
			n.add("command", "c", &kind.Command{
				Run: n.sh("true"), Cwd: n.path(given["cwd"]), Env: map[string]string{"A": given["env"]}, Stdin: given["stdin"], OnlyIf: n.sh("true"),
			}).Sensitive = []string{attribute}
			r := n.plan().want("would_change")
			n.wantHidden(r, "2retnuh")
			for name, value := range given {
				if name != attribute && !strings.Contains(r.String(), value) {
					t.Errorf("%s is not shown: %s", name, r)
				}
			}
		})
	}
}

func TestOnlyASecretThatIsWrittenMakesAPathSensitive(t *testing.T) {
	n := newNode(t)
	n.add("file", "f", &kind.File{Path: n.path("f"), Mode: kind.Exactly(0o640)}).Sensitive = []string{"mode"}
	n.add("symlink", "l", &kind.Symlink{Path: n.path("l"), Target: "hunter2"}).Sensitive = []string{"target"}
	if n.apply().sent(2); len(n.memory.SensitivePaths) != 1 {
		t.Errorf("the sensitive paths are %q", n.memory.SensitivePaths)
	}
	n.reset()
	n.add("symlink", "l", &kind.Symlink{Path: n.path("l"), Target: "public"})
	n.wantHidden(n.plan().want("would_change"), "hunter2")
}

func TestSensitivitySticksToAnAttributeWithoutAPath(t *testing.T) {
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	n := newNode(t)
	n.add("user", me.Username, &kind.User{Name: me.Username}).Sensitive = []string{"comment"}
	n.apply().sent(0)

	n.reset()
	n.add("user", me.Username, &kind.User{Name: me.Username, Shell: "/public/shell", Comment: new("public comment")})
	changes := n.plan().want("would_change").GetResources()[0].GetChanges()
	if len(changes) != 2 || changes[0].GetAfter() != "/public/shell" || !changes[1].GetSensitive() || changes[1].GetBefore() != "" {
		t.Errorf("the changes are %v", changes)
	}
}

func TestASecretInTheNameOfAnEditedFileIsNotStored(t *testing.T) {
	n := newNode(t)
	n.catalog.Scrubber = secret.NewScrubber("hunter2")
	n.line("hunter2", "x").Sensitive = []string{"path", "line"}
	n.wantHidden(n.apply().want("changed"), "hunter2")
}

func TestAFloodOfOutputKeepsItsEnd(t *testing.T) {
	n := newNode(t)
	n.command("f", "yes | head -c 50000000; echo the cause; exit 1")
	output := n.apply().fails("apply", "exit status 1").GetResources()[0].GetOutput()
	if !strings.HasSuffix(output, "y\nthe cause\n") || len(output) > 8<<10 {
		t.Errorf("the output is %d bytes: %q", len(output), output)
	}
}

func TestAFileThatOnlyHasToExistCanCallItselfSensitive(t *testing.T) {
	n := newNode(t)
	n.write("f", "hunter2\n")
	n.add("file", "f", &kind.File{Path: n.path("f"), Writing: kind.Writing{Hidden: new(true)}})
	n.line("f", "harmless")
	n.wantHidden(n.plan().want("unchanged would_change"), "hunter2")
}

// opened returns what is sealed in one of a report's results.
func (n *node) opened(r report, index int) string {
	n.t.Helper()
	plaintext, err := n.job.Key.Open(r.GetResources()[index].GetSealed())
	if err != nil {
		n.t.Fatal(err)
	}
	return string(plaintext)
}

func (n *node) chmod(name string, mode os.FileMode) {
	n.t.Helper()
	if err := os.Chmod(n.path(name), mode); err != nil {
		n.t.Fatal(err)
	}
}

func TestWhatOtherUsersCannotReadIsWithheldAndKeptSealed(t *testing.T) {
	n := newNode(t)
	for _, name := range []string{"private", "closed/deep/f", "harmless", "open"} {
		n.write(name, "password of "+name+"\n")
		n.add("line", name, &kind.Line{Line: "port=1", Edit: kind.Edit{Path: n.path(name)}})
	}
	n.add("file", "harmless", &kind.File{Path: n.path("harmless"), Writing: kind.Writing{Hidden: new(false)}})
	n.chmod("private", 0o640)
	n.chmod("harmless", 0o600)
	n.chmod("closed", 0o750)
	for _, r := range []report{n.plan(), n.apply()} {
		for i, name := range []string{"private", "closed/deep/f"} {
			if n.wantHidden(r, "password of "+name); !strings.Contains(n.opened(r, i), "password of "+name) {
				t.Errorf("the diff of %s is lost", name)
			}
		}
		if shown := r.String(); !strings.Contains(shown, "password of harmless") || !strings.Contains(shown, "password of open") {
			t.Errorf("too much is withheld: %s", shown)
		}
	}
}

func TestAnErrorAboutAResourceWithASecretIsWithheld(t *testing.T) {
	n := newNode(t)
	download := &kind.Download{Path: n.path("f"), Origin: kind.Origin{URL: "http://127.0.0.1:9/hunter2/app?v=1", SHA256: strings.Repeat("0", 64)}}
	n.add("download", "f", download).Sensitive = []string{"url"}
	r := n.apply().fails("apply", "withheld")
	if n.wantHidden(r, "hunter2"); !strings.Contains(n.opened(r, 0), "hunter2") {
		t.Error("the error is lost")
	}
}

func TestACommandThatCanReadASecretBackHasItsOutputWithheld(t *testing.T) {
	const script = "cut -c2- k*y; exit 3"
	for name, declare := range map[string]func(*node, declared){
		"refreshed by it": func(n *node, key declared) { n.handler(script, key) },
		"requires it": func(n *node, key declared) {
			n.add("command", "c", &kind.Command{Run: n.sh(script), Creates: n.path("never")}).after(key)
		},
		"names it": func(n *node, _ declared) {
			n.add("command", "c", &kind.Command{Run: kind.Argv{"sh", "-c", "cut -c2- <./key; exit 3"}, Cwd: n.dir, Creates: n.path("never")})
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			key := n.file("key", "hunter2")
			key.Sensitive = []string{"content"}
			declare(n, key)
			r := n.apply().fails("apply", "exit status 3")
			if n.wantHidden(r, "unter2"); !strings.Contains(n.opened(r, 1), "unter2") {
				t.Error("the output is lost")
			}
		})
	}
}

func TestASecretGoesInAFileThatAnyoneCanReadOnlyIfItsModeIsStated(t *testing.T) {
	n := newNode(t)
	n.write("f", "old")
	n.file("first", "x")
	f := n.file("f", "hunter2")
	f.Sensitive, f.Secret = []string{"content"}, []string{"content"}
	n.plan().fails("apply", "any user of the node can read")
	n.apply().fails("apply", "any user of the node can read")
	n.wantFile("first", absent)
	n.wantFile("f", "old")

	f.Desired.(*kind.File).Mode = kind.Exactly(0o644)
	n.apply().want("changed changed")
	f.Desired.(*kind.File).Mode = nil
	if warnings := n.apply().sent(0).GetWarnings(); len(warnings) != 1 {
		t.Errorf("the warnings are %q", warnings)
	}

	// The file may also come from an earlier change of the same run.
	n.reset()
	n.command("late", "echo old >late; chmod 644 late")
	line := n.line("late", "hunter2")
	line.Sensitive, line.Secret = []string{"line"}, []string{"line"}
	n.apply().fails("apply", "any user of the node can read")
	n.wantFile("late", "old\n")
}

func TestAScriptIsNotAmongTheShellsArguments(t *testing.T) {
	n := newNode(t)
	script := kind.Argv{"/bin/sh", "-c", "{ cat /proc/$$/cmdline; env; } >seen # hunter2"}
	n.add("command", "c", &kind.Command{Run: script, Cwd: n.dir, Creates: n.path("seen")})
	if n.apply().want("changed"); strings.Contains(n.read("seen"), "hunter2") {
		t.Errorf("the script shows in %q", n.read("seen"))
	}
}

func TestAFileThatIsToBePrivateIsWithheld(t *testing.T) {
	n := newNode(t)
	n.file("by-mode", "hunter2").Desired.(*kind.File).Mode = kind.Exactly(0o600)
	n.add("directory", "made", &kind.Directory{Path: n.path("made"), Mode: kind.Exactly(0o700)})
	n.file("made/f", "hunter2")
	n.write("found/other", "")
	n.chmod("found", 0o700)
	n.file("found/deep/f", "hunter2")
	n.write("not-the-group", "hunter2")
	n.chmod("not-the-group", 0o604)
	n.file("not-the-group", "new")
	n.file("open", "for all to see")
	for _, r := range []report{n.plan(), n.apply()} {
		if n.wantHidden(r, "hunter2"); !strings.Contains(n.opened(r, 0), "hunter2") || !strings.Contains(r.String(), "for all to see") {
			t.Errorf("too much is withheld: %s", r)
		}
	}
}

// withPrivateFiles returns a node with a private file, a private folder and an open file, none of them managed.
func withPrivateFiles(t *testing.T) *node {
	t.Helper()
	n := newNode(t)
	n.write("d/private", "hunter2")
	n.write("closed/f", "hunter2")
	n.write("open", "for all to see")
	n.chmod("d/private", 0o600)
	n.chmod("closed", 0o700)
	n.chmod("..", 0o755)
	n.chmod(".", 0o755)
	return n
}

func TestACommandThatNamesWhatIsPrivateHasItsOutputWithheld(t *testing.T) {
	for _, script := range []string{"cat d/private", "cat d/p*", "cd d && cat private", "grep -rh h closed", "cat closed/*"} {
		n := withPrivateFiles(t)
		n.add("command", "c", &kind.Command{Run: kind.Argv{"sh", "-c", "cat open; " + script + "; false"}, Cwd: n.dir, Creates: n.path("never")})
		r := n.apply().fails("apply", "exit status 1")
		if n.wantHidden(r, "hunter2"); !strings.Contains(n.opened(r, 0), "hunter2") {
			t.Errorf("the output of %q is lost", script)
		}
	}
}

func TestAnAnswerThatOtherUsersCouldNotGetIsSensitive(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run a probe as another user")
	}
	n := withPrivateFiles(t)
	conn := n.connect(true)
	for script, want := range map[string]bool{
		"grep -rh hunter .": true, "p=priv; cat d/${p}ate": true, "cat open": false, "uname": false,
		"p=priv; cat d/${p}ate || true": true, "date +%N": false,
	} {
		got, err := (&converge.Session{Conn: conn}).Prober("test", nil)(t.Context(), []catalog.Probe{
			{Kind: catalog.ProbeCommand, Argv: n.sh(script)},
			{Kind: catalog.ProbeCommand, Argv: n.sh(script), Public: true},
		})
		if err != nil || got[0].Text == "" || got[0].Sensitive != want || got[1].Sensitive {
			t.Errorf("%s: %+v, %v", script, got, err)
		}
	}
}
