package test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

func TestAGigabyteStreamsInLittleMemoryAndOnlyOnce(t *testing.T) {
	t.Parallel()
	const size, memoryLimitKB = 1 << 30, 100 << 10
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

	apply := s.Command(t, "suilctl", "apply", "--yes")
	if output, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	wantOutput(t, h, "stat -c %s /srv/large; head -c5 /srv/large", strconv.Itoa(size)+"\nstart")
	serverKB := apply.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	executorKB, err := strconv.Atoi(h.Run(t, "cat /run/peak"))
	t.Logf("peak memory: suilctl %d kB, executor %d kB", serverKB, executorKB)
	if err != nil || serverKB > memoryLimitKB || executorKB > memoryLimitKB {
		t.Error(errors.Join(errors.New("too much memory"), err))
	}
	applyExits(t, s, exitUnchanged, "0 operations sent")
}
