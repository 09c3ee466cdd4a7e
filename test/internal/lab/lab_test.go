package lab

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"testing"
)

func TestHostsKeepTheirDiskAndLoseTheirNetworkOnReboot(t *testing.T) {
	t.Parallel()
	l := Start(t, 2)
	h := l.Hosts[1]
	h.WriteFile(t, "/srv/a b/note", "kept\n", 0o600)
	h.Run(t, "nft add table inet lost")

	h.Reboot(t)

	got, err := l.SSH("admin", h, "hostname; sudo cat '/srv/a b/note'; sudo nft list tables; systemctl is-system-running")
	if want := "h2\nkept\nrunning"; got != want || err != nil {
		t.Errorf("after a reboot: %q, %v; want %q", got, err, want)
	}
	l.Hosts[0].Run(t, "! test -e '/srv/a b'")
}

func TestCutLinkCarriesNothingUntilReconnected(t *testing.T) {
	t.Parallel()
	l := Start(t, 1)
	h := l.Hosts[0]

	h.Cut(t)
	if conn, err := l.Dial(t.Context(), "tcp", h.Address+":22"); err == nil {
		conn.Close()
		t.Error("reached sshd over a cut link")
	}
	h.Reconnect(t)
	Await(t, func() error {
		_, err := l.SSH("root", h, "true")
		return err
	})
}

func TestAbandonedLabIsClearedAndLiveOneKept(t *testing.T) {
	t.Parallel()
	live := Start(t, 0)
	abandoned, err := Boot(t.Context(), 0, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer abandoned.network.close()
	orphan := abandoned.Command("sleep", "infinity")
	if err := orphan.Start(); err != nil {
		t.Fatal(err)
	}
	abandoned.scratch.lock.Close()

	// A child that another test is just starting can hold the lock a moment longer.
	Await(t, func() error {
		Start(t, 0)
		if _, err := os.Stat(abandoned.scratch.dir); !errors.Is(err, fs.ErrNotExist) {
			return errors.New("the abandoned lab's folder is still there")
		}
		return nil
	})
	if _, killed := errors.AsType[*exec.ExitError](orphan.Wait()); !killed {
		t.Error("the abandoned lab's command was not killed")
	}
	if err := live.Command("test", "-f", live.SSHConfig).Run(); err != nil {
		t.Errorf("the live lab was damaged: %v", err)
	}
}
