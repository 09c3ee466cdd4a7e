package test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"suil.dev/suil/test/internal/lab"
)

// exchanges counts the times that the latest run waited for the host, from a copy of
// all that passed through its shell. The wait for the upload to arrive is not among them.
func exchanges(t *testing.T, h *lab.Host) (count int) {
	t.Helper()
	sent, answered := h.ReadFile(t, "/tmp/sent"), h.ReadFile(t, "/tmp/answered")
	count = strings.Count(answered, " ready\n") + strings.Count(answered, " more\n")

	frames := http2.NewFramer(nil, bytes.NewBufferString(sent[strings.LastIndex(sent, http2.ClientPreface)+len(http2.ClientPreface):]))
	for {
		frame, err := frames.ReadFrame()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return count
		} else if err != nil {
			t.Fatal(err)
		}
		if frame.Header().Type == http2.FrameHeaders { // Each starts a call.
			count++
		}
	}
}

func TestARunOnALongLinkMakesFewRoundTrips(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	s := declaring(t, l, `
group("app")
user("app", group = "app")
directory("/srv/app", owner = "app")
[file("/srv/app/%d" % n, content = "plain") for n in range(20)]
file("/srv/app/key", content = config.word, mode = "0600")
service("cron", running = True)`, h)
	s.Suilctl(t, "secret", "keygen").Want(t, 0)
	encrypt := s.Command(t, "suilctl", "secret", "encrypt")
	encrypt.Stdin = strings.NewReader("Quince-4471")
	value, err := encrypt.Output()
	if err != nil {
		t.Fatal(err)
	}
	s.Write(t, "data/nodes/h1.yaml", "role: app\napp:\n  word: "+string(value))
	s.Write(t, "modules/app/module.yaml", "config: {properties: {word: {type: string}}}")
	applyExits(t, s, exitChanged)

	h.Run(t, `sed -i 's,^,command="tee /tmp/sent | /bin/sh | tee /tmp/answered" ,' ~admin/.ssh/authorized_keys`)
	undo, err := h.Delay(t.Context(), 20*time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	defer undo() //nolint:errcheck // The lab ends with the test.

	applyExits(t, s, exitUnchanged)
	if got := exchanges(t, h); got != 2 {
		t.Errorf("%d round trips with nothing to change, want 2: what the node is, and what it has", got)
	}
	h.AssertNoTrace(t)

	h.Run(t, `for file in /srv/app/*; do echo edited >$file; done`)
	applyExits(t, s, exitChanged)
	wantOutput(t, h, "cat /srv/app/19 /srv/app/key", "plainQuince-4471")
	if got := exchanges(t, h); got != 4 {
		t.Errorf("%d round trips for a repair, want 2 more: the changes, and their verification", got)
	}
}

func TestUploadsOnAThinUplinkDoNotTimeOut(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 6)
	s := declaring(t, l, `file("/srv/reached", content = node.name)`, l.Hosts...)
	s.Write(t, "data/common.yaml", "deployment: {ssh_user: admin, timeout: 3s}\n")
	if _, err := l.Throttle(t.Context(), 10_000); err != nil {
		t.Fatal(err)
	}
	applyExits(t, s, exitChanged)
	for _, h := range l.Hosts {
		wantOutput(t, h, "cat /srv/reached", h.Name)
	}
}
