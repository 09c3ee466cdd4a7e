package packages

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// listTimeout keeps a database that hangs from holding up a run which does not need it.
const listTimeout = 10 * time.Second

// List answers a PackageListProbe. While the database's files stay as they are, it reads none of them.
func (o *Observer) List(ctx context.Context, probe *executorv1.PackageListProbe) (*executorv1.PackageListState, error) {
	if err := o.open(); err != nil {
		return nil, err
	}
	if _, ok := o.manager.(*apt); ok {
		return listIfChanged(probe, executorv1.PackageManager_PACKAGE_MANAGER_APT, stamp(dpkgStatus, dpkgJournal), listDebs)
	}
	var files []string
	for _, folder := range []string{"/usr/lib/sysimage/rpm/", "/var/lib/rpm/"} {
		files = append(files, folder+"rpmdb.sqlite", folder+"rpmdb.sqlite-wal", folder+"Packages*")
	}
	return listIfChanged(probe, executorv1.PackageManager_PACKAGE_MANAGER_DNF, stamp(files...), func() ([]string, error) { return listRPMs(ctx) })
}

// listIfChanged takes a stamp from before the reading, so that a change meanwhile is read next time.
func listIfChanged(probe *executorv1.PackageListProbe, manager executorv1.PackageManager, stamp []byte, read func() ([]string, error)) (*executorv1.PackageListState, error) {
	state := &executorv1.PackageListState{Manager: manager, Stamp: stamp, Digest: probe.GetDigest()}
	if stamp != nil && bytes.Equal(stamp, probe.GetStamp()) {
		return state, nil
	}
	lines, err := read()
	slices.Sort(lines)
	list := []byte(strings.Join(lines, ""))
	if digest := sha256.Sum256(list); !bytes.Equal(digest[:], probe.GetDigest()) {
		state.Digest, state.List = digest[:], list
	}
	return state, err
}

// stamp stands for the files that match the patterns, or is nil if there are none. Empty
// files do not count, since even a reader of SQLite leaves one.
func stamp(patterns ...string) []byte {
	var text []byte
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Size() > 0 {
				text = fmt.Appendln(text, path, info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	if text == nil {
		return nil
	}
	sum := sha256.Sum256(text)
	return sum[:]
}

func listLine(name, version, arch string) string { return name + " " + version + " " + arch + "\n" }

func listDebs() (lines []string, _ error) {
	db, err := readDpkg()
	if err != nil {
		return nil, err
	}
	for _, s := range db.packages {
		if s.present() {
			lines = append(lines, listLine(s.name, s.version, s.arch))
		}
	}
	return lines, nil
}

// listRPMs asks rpm, which starts far sooner than dnf.
func listRPMs(ctx context.Context) (lines []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	text, err := tool.Command("rpm", "--query", "--all", "--nodigest", "--nosignature", "--queryformat", rpmFormat+"\n").Output(ctx)
	for _, r := range parseRPMs(string(text)) {
		lines = append(lines, listLine(r.name, r.version, r.arch))
	}
	return lines, err
}
