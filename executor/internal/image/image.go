// Package image keeps a run in a chroot or a container build away from the system that runs there.
//
// The executor of such a run starts itself again in a confinement, which its children inherit. So
// not even a package's script or a site's command can reach the build host's kernel, processes or systemd.
package image

import (
	"errors"
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Offline is the entry of the environment that marks an image build. It also has systemctl
// work on files alone, and ignore what it is told to start.
const Offline = offlineName + "=1"

const offlineName = "SYSTEMD_OFFLINE"

// Active reports whether this process builds an image.
func Active() bool { return os.Getenv(offlineName) == "1" }

// Detect reports whether the run builds an image: because it was asked to, or since it is in a chroot.
func Detect(asked bool) (bool, error) {
	_ = os.Unsetenv(offlineName) // Only Confine says so. It fails only for an invalid name.
	if _, err := os.Stat("/proc/self"); err != nil {
		return false, errors.New("/proc is not mounted; in a chroot, mount it with `mount -t proc proc ROOT/proc`")
	}
	// The first process tells a running system, whose root is its own, from a chroot on it.
	first, err := os.Stat("/proc/1/root")
	if err == nil && !isRoot(first) {
		return true, nil
	}
	if name, _ := os.ReadFile("/proc/1/comm"); err == nil && string(name) == "systemd\n" {
		if asked {
			return false, errors.New("--image is for a chroot or a container build, and this is a running system")
		}
		return false, nil
	}
	return asked || belowNamespaceRoot(), nil
}

func isRoot(dir fs.FileInfo) bool {
	root, err := os.Stat("/")
	return err == nil && os.SameFile(root, dir)
}

// belowNamespaceRoot finds a chroot that has a first process of its own, as under arch-chroot. A thread
// that joins the mount namespace which it is already in gets that namespace's root. Only root can ask.
func belowNamespaceRoot() bool {
	top := make(chan fs.FileInfo)
	go func() {
		defer close(top)
		runtime.LockOSThread() // It stays locked, so the thread ends with this goroutine.
		namespace, err := os.Open("/proc/self/ns/mnt")
		if err != nil {
			return
		}
		defer namespace.Close()
		if unix.Unshare(unix.CLONE_FS) == nil && unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNS) == nil {
			root, _ := os.Stat("/")
			top <- root
		}
	}()
	root := <-top
	return root != nil && !isRoot(root)
}
