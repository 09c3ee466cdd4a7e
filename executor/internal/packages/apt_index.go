package packages

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"suil.dev/suil/executor/internal/tool"
)

const (
	aptLists = "/var/lib/apt/lists"
	// indexLifetime is how long a package index counts as current.
	indexLifetime = 24 * time.Hour
)

// indexStale reports whether the package index is missing, old, or older than what configures it.
func indexStale() bool {
	lists, _ := filepath.Glob(aptLists + "/*_Packages*")
	// The lists have the mirror's timestamps, but every refresh touches this folder.
	refreshed := modified(aptLists + "/partial")
	age := time.Since(refreshed) // Negative if the clock was ahead.
	return len(lists) == 0 || age < 0 || age > indexLifetime || modified(
		"/etc/apt/sources.list", "/etc/apt/sources.list.d", "/etc/apt/sources.list.d/*", "/var/lib/dpkg/arch",
	).After(refreshed)
}

// modified returns when the last of the files that match was changed.
func modified(patterns ...string) time.Time {
	var last time.Time
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.ModTime().After(last) {
				last = info.ModTime()
			}
		}
	}
	return last
}

// updateCall returns the call that refreshes an index. Left to itself, apt only warns of a source that is down.
func updateCall(options ...string) tool.Call {
	return aptCall("apt-get", append(options, "-o", "APT::Update::Error-Mode=any", "--quiet", "update")...)
}

// refreshIndex refreshes the node's index, which counts as current only if every source answered.
func (a *apt) refreshIndex(ctx context.Context, out io.Writer) error {
	err := a.locks.stream(ctx, updateCall(), out)
	stamp := time.Now()
	if err != nil {
		stamp = stamp.Add(-2 * indexLifetime)
	}
	return cmp.Or(err, os.Chtimes(aptLists+"/partial", stamp, stamp))
}

// readOnlyCache returns the options that stop a query from writing apt's binary caches. Doing without
// the caches costs about a second, so there are no options if the caches are current and would not be
// written anyway.
func readOnlyCache() []string {
	if modified("/var/cache/apt/pkgcache.bin").After(modified(dpkgStatus, aptLists, "/etc/apt/sources.list*")) {
		return nil
	}
	return []string{"-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="}
}

// currentIndex returns the options that make a query see a current index. A
// collector may not refresh the node's own, so it fetches a private one.
func (a *apt) currentIndex(ctx context.Context) ([]string, error) {
	if !a.fetched && !indexStale() {
		return readOnlyCache(), nil
	}
	if err := a.fetchPrivateIndex(ctx); err != nil {
		return nil, fmt.Errorf("look for a newer version: %w", err)
	}
	return a.privateIndex(), nil
}

// usePrivateIndex makes previews see a fresh index, however young the node's own is.
func (a *apt) usePrivateIndex(ctx context.Context) error {
	if err := a.fetchPrivateIndex(ctx); err != nil {
		return err
	}
	a.index = a.privateIndex()
	return nil
}

func (a *apt) makeScratch() (err error) {
	if a.scratch != "" {
		return nil
	}
	if a.scratch, err = os.MkdirTemp("/var/tmp", "suil-apt-"); err != nil {
		return err
	}
	return os.Chmod(a.scratch, 0o755) // apt downloads as the user _apt.
}

func (a *apt) privateIndex() []string {
	return []string{
		"--config-file", a.scratch + "/apt.conf",
		"-o", "Dir::State::lists=" + a.scratch + "/lists",
		"-o", "Dir::Cache=" + a.scratch,
	}
}

// fetchPrivateIndex fetches the private index, unless that has been done.
func (a *apt) fetchPrivateIndex(ctx context.Context) error {
	const noHooks = `#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Update::Post-Invoke-Stats;
`
	if a.fetched {
		return nil
	}
	if err := a.makeScratch(); err != nil {
		return err
	}
	if err := os.MkdirAll(a.scratch+"/lists/partial", 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(a.scratch+"/apt.conf", []byte(noHooks), 0o644); err != nil {
		return err
	}
	_, err := updateCall(a.privateIndex()...).Output(ctx)
	a.fetched = err == nil
	return err
}
