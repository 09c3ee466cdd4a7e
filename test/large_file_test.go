package test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"suil.dev/suil/test/internal/lab"
)

// peakKB runs suilctl, and returns the most memory that it had. Its rusage would
// not do: that starts at the peak of the process that forked it.
func peakKB(t *testing.T, cmd *exec.Cmd) (peak int) {
	t.Helper()
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil || peak == 0 {
				t.Fatalf("suilctl ended with %v, at %d kB", err, peak)
			}
			return peak
		case <-time.After(20 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // It may just have ended.
			if name, rest, ok := strings.Cut(string(status), "VmHWM:"); ok && strings.HasPrefix(name, "Name:\tsuilctl") {
				_, _ = fmt.Sscan(rest, &peak)
			}
		}
	}
}

func TestALargeFileStreamsInLittleMemoryAndOnlyOnce(t *testing.T) {
	t.Parallel()
	const size = 256 << 20
	const memoryLimitKB = size / 2 >> 10
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	h.WriteFile(t, "/srv/large", "old", 0o644)
	s := declaring(t, l, `
large = file("/srv/large", source = "large")
command("measure", run = "awk '/VmHWM/ {print $2}' /proc/$PPID/status >/run/peak", on_refresh = True, subscribe = [large])
`, h)
	s.Write(t, "modules/app/files/large", "start")
	if err := os.Truncate(filepath.Join(s.Dir, "modules/app/files/large"), size); err != nil {
		t.Fatal(err)
	}

	killed := s.Command(t, "suilctl", "apply", "--yes")
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	h.Await(t, "ls -l /proc/$("+executorPID+")/fd | grep '/srv/#.*(deleted)'")
	killExecutor(t, h)
	if err := killed.Wait(); err == nil {
		t.Fatal("the apply outlived its executor")
	}
	wantOutput(t, h, "ls -A /srv; cat /srv/large", "large\nold")

	serverKB := peakKB(t, s.Command(t, "suilctl", "apply", "--yes"))
	wantOutput(t, h, "stat -c %s /srv/large; head -c5 /srv/large", strconv.Itoa(size)+"\nstart")
	executorKB, err := strconv.Atoi(h.Run(t, "cat /run/peak"))
	t.Logf("peak memory: suilctl %d kB, executor %d kB", serverKB, executorKB)
	if err != nil || serverKB > memoryLimitKB || executorKB > memoryLimitKB {
		t.Error(errors.Join(errors.New("too much memory"), err))
	}
	applyExits(t, s, exitUnchanged, "0 operations sent")
}
