package lab

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

//go:embed image.sh
var imageScript string

// An image is the folder that image.sh filled.
type image string

func (i image) root() string { return filepath.Join(string(i), "root") }
func (i image) key() string  { return filepath.Join(string(i), "key") }

// home returns the folder for images and running labs.
func home() string {
	return cmp.Or(os.Getenv("SUIL_LAB_DIR"), "/var/cache/suil-lab")
}

// The Debian releases that hosts can run.
const (
	Debian11 = "bullseye"
	Debian12 = "bookworm"
	Debian13 = "trixie"
	// DebianTesting has sudo-rs and uutils in place of sudo and the GNU core utilities, and dnf 5.
	DebianTesting = "forky"
)

// Suite returns the Debian release that hosts run, which SUIL_LAB_SUITE chooses.
func Suite() string {
	return cmp.Or(os.Getenv("SUIL_LAB_SUITE"), Debian12)
}

// HasSudoRS reports whether the hosts' sudo is sudo-rs, which has no plugins, I/O logs or requiretty.
func HasSudoRS() bool { return Suite() == DebianTesting }

// cachedImage returns the image with these further packages, building it if need be.
func cachedImage(ctx context.Context, packages []string) (image, error) {
	if suites := []string{Debian11, Debian12, Debian13, DebianTesting}; !slices.Contains(suites, Suite()) {
		return "", fmt.Errorf("SUIL_LAB_SUITE is %q, and must be one of %s", Suite(), strings.Join(suites, ", "))
	}
	extra := strings.Join(slices.Sorted(slices.Values(packages)), ",")
	sum := sha256.Sum256([]byte(imageScript + extra))
	dir := filepath.Join(home(), fmt.Sprintf("image-%s-%x", Suite(), sum[:8]))

	lock, err := lockFile(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(dir); err == nil {
		return image(dir), nil
	}

	unfinished := dir + ".new"
	if err := os.RemoveAll(unfinished); err != nil {
		return "", err
	}
	if err := os.Mkdir(unfinished, 0o755); err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", imageScript, "image.sh", unfinished, Suite(), extra)
	// An interrupted build must not leave /dev or /proc mounted in a folder that the next one removes.
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the lab's image: %w\n%s", err, out)
	}
	return image(dir), os.Rename(unfinished, dir)
}

// lockFile waits for the lock on a file, which lasts until the file is closed.
func lockFile(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX); err != nil {
		f.Close()
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return f, nil
}
