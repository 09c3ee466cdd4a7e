package kind

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// This file tells which changes could mend a failure. A plan fails a resource only if none could,
// and a failed plan stops the work. So each answer errs towards "it may".

// Change is a change that a plan foresees.
type Change struct {
	Declared
	// Diff is empty if it cannot be worked out yet.
	Diff Diff
	// Arbitrary says that it runs a command of the site's own, which may do anything.
	Arbitrary bool
}

// A remedy reports whether a change may mend one failure.
type remedy func(Change) bool

// obstacle is an error that knows its remedies.
type obstacle struct {
	error
	remedies []remedy
}

func (o obstacle) Unwrap() error { return o.error }

// mendedBy says that only those changes can mend err, besides a site's command or a mount.
func mendedBy(err error, remedies ...remedy) error { return obstacle{err, remedies} }

// KnowsRemedies reports whether err says which changes can mend it.
func KnowsRemedies(err error) bool {
	_, ok := errors.AsType[obstacle](err)
	return ok
}

// MayMend reports whether a change may mend the error of a resource.
func MayMend(c Change, r Resource, err error) bool {
	if c.Arbitrary || MountPoint(c.Resource) != "" {
		return true
	}
	if o, ok := errors.AsType[obstacle](err); ok {
		return slices.ContainsFunc(o.remedies, func(mends remedy) bool { return mends(c) })
	}
	// Unless something is missing, something is in the way, and only a change that takes things away can help.
	service, _ := c.Resource.(*Service)
	return errors.Is(err, ErrMissing) || replacesPackage(c) || service != nil && isFalse(service.Running) ||
		c.ID.Kind == "user" && slices.Contains(ask(r, dependent.after), c.ID) ||
		c.touches(func(p string) bool { return strings.Contains(err.Error(), p) })
}

// touches reports whether the change is to a path that matches, as it is declared or as it resolves.
func (c Change) touches(matches func(path string) bool) bool {
	return slices.ContainsFunc(Paths(c.Resource), matches) || slices.ContainsFunc(c.Diff.Operations, func(op *executorv1.Operation) bool {
		return op.GetChangePath() != nil && matches(op.GetChangePath().GetPath())
	})
}

// Touches reports whether the change is to one of the paths, to something under one, or to the way to one.
func (c Change) Touches(paths []string) bool {
	return c.touches(func(changed string) bool {
		return slices.ContainsFunc(paths, func(p string) bool { return isWithin(changed, p) || isWithin(p, changed) && c.redirects() })
	})
}

// redirects reports whether the change may alter what lies under its path without naming that.
func (c Change) redirects() bool { return c.ID.Kind == "symlink" || len(c.Diff.Operations) == 0 }

func isWithin(p, dir string) bool { return strings.HasPrefix(p+"/", dir+"/") }

// writes reports whether the change may put a word in a file whose path matches.
func (c Change) writes(word string, matches func(path string) bool) bool {
	return c.touches(matches) && (len(c.Diff.Operations) == 0 || slices.ContainsFunc(c.Diff.Operations, func(op *executorv1.Operation) bool {
		file := op.GetChangePath().GetFile()
		return file.GetStreamed() || bytes.Contains(bytes.ToLower(file.GetData()), []byte(strings.ToLower(word)))
	}))
}

func changeTo(ids ...ID) remedy { return func(c Change) bool { return slices.Contains(ids, c.ID) } }

func changeOfKind(kinds ...string) remedy {
	return func(c Change) bool { return slices.Contains(kinds, c.ID.Kind) }
}

func changeAt(paths ...string) remedy { return func(c Change) bool { return c.Touches(paths) } }

// replacesPackage is an upgrade or a removal. A first install leaves what is there as it is.
func replacesPackage(c Change) bool {
	return c.ID.Kind == "upgrade" || c.ID.Kind == "package" && !c.Diff.Creates
}

// changesAccountFiles is a change to where the node looks up its accounts.
func changesAccountFiles(c Change) bool {
	return c.Touches([]string{"/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/var/lib/extrausers", "/etc/userdb", "/run/userdb"})
}

// bringsAccount is a change after which the node may know a user or a group. A user may
// come with a group of its name, and a service may be the client of a directory.
func bringsAccount(name string) remedy {
	return func(c Change) bool {
		if c.ID.Kind == "user" || c.ID.Kind == "group" {
			return c.ID.Name == name || isNumber(name)
		}
		return c.ID.Kind == "package" || c.ID.Kind == "service" || changesAccountFiles(c)
	}
}

// noAccount is the error for a "user" or a "group" that the node lacks.
func noAccount(sort, name string) error {
	return mendedBy(missing("the node has no %s %q", sort, name), bringsAccount(name))
}

// definesUnit is a change that may bring a unit, or alter how it is installed.
func definesUnit(unit string, scope *Scope) remedy {
	stem, _, _ := strings.Cut(strings.TrimSuffix(unit, path.Ext(unit)), "@")
	inSystemd := func(p string) bool { return strings.Contains(p, "/systemd/") }
	return func(c Change) bool {
		if other, ok := c.Resource.(*Service); ok {
			// Enabling a unit makes its aliases. Those of a unit that the site writes are seen in its file.
			enables := func(change *suilv1.Change) bool {
				return change.GetAttribute() != "running" && change.GetAttribute() != "refresh"
			}
			return !scope.Declares(other.unitFile()) && (!c.Diff.Changed() || slices.ContainsFunc(c.Diff.Changes, enables))
		}
		return c.ID.Kind == "package" || c.ID.Kind == "archive" || c.writes(stem, inSystemd) || c.touches(func(p string) bool {
			named := strings.Contains(p, stem) && (inSystemd(p) || unitSuffix.MatchString(p) || isWithin(p, "/etc/init.d") || isWithin(p, "/etc/rc.d"))
			generates := strings.Contains(p, "-generators/") || isWithin(p, "/etc/containers") || p == fstabFile || p == "/etc/crypttab" || p == "/etc/rc.local"
			return named || generates
		})
	}
}

// BringsRepository reports whether a change may make more packages available.
func BringsRepository(c Change) bool {
	return c.Arbitrary || slices.Contains([]string{"mount", "archive"}, c.ID.Kind) || c.touches(func(p string) bool {
		isIndex := strings.HasPrefix(path.Base(p), "Packages") || strings.Contains(p, "/repodata")
		return isIndex || ConfiguresPackages(ID{"file", p}) || isWithin(p, "/etc/dnf")
	})
}
