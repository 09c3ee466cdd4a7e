package image

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ConfinedFlag is the flag by which the executor tells its second start to call [Enter].
const ConfinedFlag = "confined"

// Confine runs this program again, as the first process of new namespaces, and waits for it.
// Whatever that leaves running ends with it, so nothing keeps the chroot from being unmounted.
//
// A container has no right to make namespaces, and is a confinement already. Then ran
// is false, and the caller goes on with the image itself.
func Confine() (ran bool, err error) {
	cmd := exec.Command("/proc/self/exe", append(os.Args[1:], "-"+ConfinedFlag)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC}
	if err := cmd.Start(); errors.Is(err, unix.EPERM) {
		return false, begin()
	} else if err != nil {
		return false, err
	}
	return true, cmd.Wait()
}

// Enter completes the confinement from within. The kernel's settings become read-only, the build
// host's /run is hidden, and children lose the rights that reach beyond the image's files.
func Enter() error {
	if err := errors.Join(sealProc(), readOnly("/sys"), hideRun()); err != nil {
		return fmt.Errorf("keep the image build away from the running system: %w", err)
	}
	for _, right := range []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN, unix.CAP_SYS_BOOT, unix.CAP_SYS_MODULE, unix.CAP_SYS_TIME} {
		if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_CAPBSET_DROP, right, 0); errno != 0 {
			return fmt.Errorf("give up the rights over the running system: %w", errno)
		}
	}
	return begin()
}

func begin() error {
	// Even `sshd -t` needs this folder, which only a start of the service makes.
	if _, err := os.Stat("/etc/debian_version"); err == nil {
		_ = os.MkdirAll("/run/sshd", 0o755) // sshd says so, should it be missed.
	}
	return os.Setenv(offlineName, "1")
}

// detach keeps later mounts at or below a path from spreading to the build host. It
// reports false if nothing is mounted there, in which case the path is the image's own.
func detach(path string) (bool, error) {
	err := unix.Mount("", path, "", unix.MS_REC|unix.MS_PRIVATE, "")
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOENT) {
		return false, nil
	}
	return err == nil, os.NewSyscallError("detach "+path, err)
}

// sealProc mounts the /proc of the new namespace, and makes the parts of it that set the kernel read-only.
func sealProc() error {
	if mounted, err := detach("/proc"); !mounted {
		return errors.Join(err, errors.New("/proc is not a mount of its own"))
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return os.NewSyscallError("mount /proc", err)
	}
	for _, path := range []string{"/proc/sys", "/proc/sysrq-trigger", "/proc/irq"} {
		if err := unix.Mount(path, path, "", unix.MS_BIND, ""); err != nil && !errors.Is(err, unix.ENOENT) {
			return os.NewSyscallError("mount "+path, err)
		}
		if err := readOnly(path); err != nil {
			return err
		}
	}
	return nil
}

// readOnly makes the mounts at and below a path read-only, in this namespace alone.
func readOnly(path string) error {
	if mounted, err := detach(path); !mounted {
		return err
	}
	err := unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	if errors.Is(err, unix.ENOSYS) { // Before Linux 5.12, only the top mount can be changed at once.
		err = unix.Mount("", path, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	}
	return os.NewSyscallError("make "+path+" read-only", err)
}

// hideRun puts an empty /run over one that is mounted, and so may hold the sockets
// of the build host's services. It keeps the file that /etc/resolv.conf leads to.
func hideRun() error {
	if mounted, err := detach("/run"); !mounted {
		return err
	}
	resolver, _ := filepath.EvalSymlinks("/etc/resolv.conf")
	servers, _ := os.ReadFile(resolver)
	if err := unix.Mount("tmpfs", "/run", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return os.NewSyscallError("mount /run", err)
	}
	err := os.Mkdir("/run/lock", 0o755)
	if strings.HasPrefix(resolver, "/run/") {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(resolver), 0o755), os.WriteFile(resolver, servers, 0o644))
	}
	return err
}
