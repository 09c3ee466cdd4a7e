package accounts

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
)

const (
	// signalGrace is how long a user's processes get to obey each signal.
	signalGrace = 5 * time.Second
	exitPoll    = 20 * time.Millisecond
)

// RemoveUser removes a user's crontab, processes and account.
func RemoveUser(ctx context.Context, op *executorv1.RemoveUser, output io.Writer) error {
	user, err := LookupUser(ctx, op.GetName())
	if err != nil {
		return err
	}
	if err := checkUniqueUID(user); err != nil {
		return err
	}
	// Remove whatever could start new processes before ending the running ones.
	err = tool.Command("crontab", "-u", user.Name, "-r").Stream(ctx, io.Discard)
	if err != nil && !errors.Is(err, tool.ErrMissing) && !tool.Exited(err, 1) { // 1: there is none
		return err
	}
	if _, err := os.Stat("/var/lib/systemd/linger/" + user.Name); err == nil {
		if err := tool.Command("loginctl", "disable-linger", "--", user.Name).Stream(ctx, output); err != nil {
			return err
		}
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		endProcesses(ctx, user.UID, signal)
	}
	return tool.Command("userdel", "--", user.Name).Stream(ctx, output)
}

// checkUniqueUID refuses a user who shares a uid, since the other user's processes would be killed
// too.
func checkUniqueUID(user User) error {
	entries, err := passwd().entries()
	for _, fields := range entries {
		if fields[2] == formatID(user.UID) && fields[0] != user.Name {
			return fault.Errorf("%s shares uid %d with %s, whose processes would end too", user.Name, user.UID, fields[0]).
				Hint("remove it with `userdel --force`")
		}
	}
	return err
}

// endProcesses signals each process of uid once, and waits a while for them to go.
func endProcesses(ctx context.Context, uid uint32, signal syscall.Signal) {
	signalled := map[int]bool{}
	for deadline := time.Now().Add(signalGrace); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(exitPoll) {
		pids := processes(uid)
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			if !signalled[pid] {
				signalled[pid] = true
				_ = syscall.Kill(pid, signal) // It may have gone; userdel reports any that stays.
			}
		}
	}
}

// processes lists the processes of uid that share our root directory. Inside a container the same uid
// is a different user.
func processes(uid uint32) []int {
	ourRoot, err := os.Stat("/")
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || !runsAs(entry.Name(), uid) {
			continue
		}
		if root, err := os.Stat("/proc/" + entry.Name() + "/root"); err == nil && os.SameFile(root, ourRoot) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func runsAs(pid string, uid uint32) bool {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, rest, _ := strings.Cut(string(status), "\nUid:")
	line, _, _ := strings.Cut(rest, "\n")
	ids := strings.Fields(line) // real, effective, saved, file system
	return len(ids) == 4 && slices.Contains(ids[:3], formatID(uid))
}
