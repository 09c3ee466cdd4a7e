package test

import (
	"strings"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

func TestWhatIsWithheldOnAHostIsHiddenFromItsUsersAndShownToAnAdmin(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	s.Suilctl(t, "secret", "keygen").Want(t, 0)
	encrypt := s.Command(t, "suilctl", "secret", "encrypt")
	encrypt.Stdin = strings.NewReader("Quince")
	value, err := encrypt.Output()
	if err != nil {
		t.Fatal(err)
	}
	s.Write(t, "data/nodes/h1.yaml", "role: app\napp:\n  word: "+string(value))
	s.Write(t, "modules/app/module.yaml", "independent: true\nconfig: {properties: {word: {type: string}}}")
	h.Run(t, `usermod -p Medlar daemon; echo old >/srv/open`)

	fails(t, s, `file("/srv/first")`+"\n"+`file("/srv/open", content = config.word)`, "any user of the node can read", "mode")
	wantOutput(t, h, "ls /srv; cat /srv/open", "open\nold")

	if !lab.HasSudoRS() {
		for _, option := range []string{"log_input", "log_output"} {
			h.WriteFile(t, "/etc/sudoers.d/log", "Defaults !compress_io, "+option+"\n", 0o440)
			converges(t, s, `file("/srv/`+option+`")`)
			fails(t, s, `file("/srv/logged", content = config.word)`, "!"+option)
		}
		wantOutput(t, h, "rm /etc/sudoers.d/log; grep -rl Quince /var/log/sudo-io || ls /var/log/sudo-io", "00\nseq")
	}

	redeclare(t, s, `
short = config.word[1:]  # Too short to be scrubbed.
command("ps", run = "runuser -u nobody -- ps -eww -o args >/srv/ps # " + short, creates = "/srv/ps")
line("l", path = "/etc/shadow", match = "^bin:", line = "bin:!:1:0:99999:7:::")
file("/etc/apt/sources.list.d/x.list", content = "deb [trusted=yes] file:/srv/%s/ ./\\n" % short)
package("no-such-package")
file("/srv/key", content = short)
file("/srv/conf", content = "tpyo", validate_set = "echo unknown directive $(cat /srv/conf); false")`)
	result := s.Suilctl(t, "apply", "--yes").Want(t, 1, "withheld")
	shown := result.Stdout + result.Stderr + s.Suilctl(t, "runs", "show", "latest", "h1", "--json").Want(t, 0).Stdout
	opened := s.Suilctl(t, "runs", "show", "latest", "h1", "--show-sensitive").Want(t, 0).Stdout
	for _, text := range []string{"/srv/uince", "Medlar", "unknown directive tpyo"} {
		if strings.Contains(shown, text) || !strings.Contains(opened, text) {
			t.Errorf("%q must be only in the second of:\n%s\n%s", text, shown, opened)
		}
	}
	if ps := h.ReadFile(t, "/srv/ps"); !strings.Contains(ps, "/bin/sh -c") || strings.Contains(ps, "uince") {
		t.Errorf("nobody saw:\n%s", ps)
	}
}
