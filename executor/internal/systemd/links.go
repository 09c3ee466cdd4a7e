package systemd

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// configFolders are where systemctl makes links.
var configFolders = []string{"/etc/systemd/system", "/run/systemd/system"}

// searchRoots have the folders where systemd looks for units, the foremost first.
var searchRoots = []string{"/etc", "/run", "/usr/local/lib", "/lib", "/usr/lib"}

// InSearchPath reports whether a path is in a folder where systemd looks for units.
func InSearchPath(path string) bool {
	for _, root := range searchRoots {
		if strings.HasPrefix(path, root+"/systemd/system/") {
			return true
		}
	}
	return false
}

// readLinks returns, by unit, the links that pull it in or are its aliases. They may lead nowhere.
func readLinks() map[string][]string {
	links := make(map[string][]string)
	for _, folder := range configFolders {
		aliases, _ := filepath.Glob(folder + "/*")
		for _, path := range aliases {
			if target, err := os.Readlink(path); err == nil && filepath.Base(target) != filepath.Base(path) && utf8.ValidString(path) {
				links[filepath.Base(target)] = append(links[filepath.Base(target)], path)
			}
		}
		for _, suffix := range []string{"wants", "requires", "upholds"} {
			dependencies, _ := filepath.Glob(folder + "/*." + suffix + "/*")
			for _, path := range dependencies {
				if target, err := os.Readlink(path); err == nil && target != os.DevNull && utf8.ValidString(path) {
					links[filepath.Base(path)] = append(links[filepath.Base(path)], path)
				}
			}
		}
	}
	return links
}

// disable disables a unit. systemctl also removes the link by which systemd knows
// a unit file that lies elsewhere, so that link is put back.
func disable(ctx context.Context, name string, out io.Writer) error {
	targets := make(map[string]string)
	for _, folder := range configFolders {
		for _, link := range []string{filepath.Join(folder, name), filepath.Join(folder, templateOf(name))} {
			if file, err := filepath.EvalSymlinks(link); err == nil && !InSearchPath(file) {
				targets[link], _ = os.Readlink(link)
			}
		}
	}
	err := clearLinks(ctx, name, "disable", out)
	for link, target := range targets {
		if _, gone := os.Lstat(link); errors.Is(gone, fs.ErrNotExist) {
			err = errors.Join(err, os.Symlink(target, link), Reread(ctx))
		}
	}
	return err
}

// clearLinks disables or unmasks a unit both in /run and in /etc.
func clearLinks(ctx context.Context, name, verb string, out io.Writer) error {
	if err := systemctl(ctx, out, verb, "--runtime", "--no-reload", "--", name); err != nil {
		return err
	}
	return systemctl(ctx, out, verb, "--", name)
}

// templateOf returns the template of an instance, and any other name as it is.
func templateOf(name string) string {
	if prefix, _, instance := strings.Cut(name, "@"); instance {
		return prefix + "@" + filepath.Ext(name)
	}
	return name
}
