package packages

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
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
	return len(lists) == 0 || time.Since(refreshed) > indexLifetime || modified(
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

func refreshIndex(ctx context.Context, out io.Writer) error {
	if err := runLocking(ctx, aptCall("apt-get", "--quiet", "update"), out); err != nil {
		return err
	}
	now := time.Now()
	return os.Chtimes(aptLists+"/partial", now, now)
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
	if a.scratch == "" {
		if !indexStale() {
			return readOnlyCache(), nil
		}
		if err := a.fetchPrivateIndex(ctx); err != nil {
			a.close()
			a.scratch = ""
			return nil, fmt.Errorf("look for a newer version: %w", err)
		}
	}
	return a.privateIndex(), nil
}

func (a *apt) privateIndex() []string {
	return []string{
		"--config-file", a.scratch + "/apt.conf",
		"-o", "Dir::State::lists=" + a.scratch + "/lists",
		"-o", "Dir::Cache=" + a.scratch,
	}
}

func (a *apt) fetchPrivateIndex(ctx context.Context) (err error) {
	const noHooks = `#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Update::Post-Invoke-Stats;
`
	if a.scratch, err = os.MkdirTemp("/var/tmp", "suil-apt-"); err != nil {
		return err
	}
	if err := os.Chmod(a.scratch, 0o755); err != nil { // apt downloads as the user _apt.
		return err
	}
	if err := os.MkdirAll(a.scratch+"/lists/partial", 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(a.scratch+"/apt.conf", []byte(noHooks), 0o644); err != nil {
		return err
	}
	_, err = aptCall("apt-get", append(a.privateIndex(), "--quiet", "update")...).Output(ctx)
	return err
}
