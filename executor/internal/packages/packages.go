// Package packages reads a node's package database, and changes it through apt
// or dnf.
package packages

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"suil.dev/suil/executor/internal/facts"
	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/linux"
)

const (
	upgrade = executorv1.PackageAction_PACKAGE_ACTION_UPGRADE
	repair  = executorv1.PackageAction_PACKAGE_ACTION_REPAIR
	remove  = executorv1.PackageAction_PACKAGE_ACTION_REMOVE
)

// A manager is a package manager. It may remember what it has read, so it
// serves one exchange or one operation.
type manager interface {
	observe(context.Context, *executorv1.PackageProbe) (*executorv1.PackageState, error)
	// preview says what transact would do, and changes nothing.
	preview(context.Context, *executorv1.ChangePackages) ([]*executorv1.PackageMove, error)
	// lacking says why the repositories cannot supply some of the packages, and changes nothing.
	lacking(context.Context, *executorv1.ChangePackages) (map[string]string, error)
	// receive takes in the files that a transaction installs.
	receive(*executorv1.ChangePackages, io.Reader) error
	// transact installs and removes.
	transact(context.Context, *executorv1.ChangePackages, io.Writer) error
	// previewUpgrade says what upgrade would do, and changes nothing.
	previewUpgrade(context.Context, *executorv1.UpgradeAll) (*executorv1.TransactionState, error)
	// upgrade carries out a change that has an UpgradeAll.
	upgrade(context.Context, *executorv1.ChangePackages, io.Writer) error
	// mark changes what the database says about some packages.
	mark(context.Context, marking, []string, io.Writer) error
	close()
}

// A marking is a change to the package database alone.
type marking int

const (
	markHeld marking = iota
	markReleased
	markManual
)

// detect chooses the package manager by distribution, since either family can have the other's tools
// installed. The manager waits for its locks with w.
func detect(w *waiter) (manager, error) {
	redhat := slices.ContainsFunc(facts.Lineage(), func(id string) bool {
		return id == "rhel" || id == "fedora" || id == "centos"
	})
	if _, err := os.Stat(dpkgStatus); err == nil && !redhat {
		w.held = aptLock
		return &apt{locks: w, inbox: inbox{suffix: ".deb"}}, nil
	}
	for _, name := range []string{"dnf", "dnf5"} {
		if program, err := tool.Find(name); err == nil {
			w.held = dnfLock
			return &dnf{locks: w, inbox: inbox{suffix: ".rpm"}, five: isDnf5(program), answers: make(map[string]string)}, nil
		}
	}
	return nil, errors.New("the node has no package manager that Suil knows: it needs apt or dnf")
}

// An Observer answers the PackageProbes of one exchange from one reading of
// the database. The zero value is ready.
type Observer struct{ manager manager }

// Observe answers a PackageProbe.
func (o *Observer) Observe(ctx context.Context, probe *executorv1.PackageProbe) (*executorv1.PackageState, error) {
	if err := o.open(); err != nil {
		return nil, err
	}
	return o.manager.observe(ctx, probe)
}

// Preview says what a ChangePackages would do.
func (o *Observer) Preview(ctx context.Context, op *executorv1.ChangePackages) (*executorv1.TransactionState, error) {
	if err := o.open(); err != nil {
		return nil, err
	}
	if all := op.GetUpgradeAll(); all != nil {
		return o.manager.previewUpgrade(ctx, all)
	}
	if op.GetOnlyAvailability() {
		lacking, err := o.manager.lacking(ctx, op)
		return &executorv1.TransactionState{Lacking: lacking}, err
	}
	moves, err := o.manager.preview(ctx, op)
	return &executorv1.TransactionState{Moves: moves}, err
}

func (o *Observer) open() (err error) {
	if o.manager == nil {
		o.manager, err = detect(new(waiter))
	}
	return err
}

// Close removes what the observer needed on disk.
func (o *Observer) Close() {
	if o.manager != nil {
		o.manager.close()
	}
}

// ErrNotBegun says that a change was interrupted before it had done anything.
var ErrNotBegun = errors.New("interrupted")

// Change carries out a ChangePackages. Content gives each of its files in turn, with an
// io.EOF after each. It stops waiting for a lock once interrupted returns true.
func Change(ctx context.Context, op *executorv1.ChangePackages, content io.Reader, out io.Writer, interrupted func() bool) error {
	locks := &waiter{interrupted: interrupted}
	m, err := detect(locks)
	if err != nil {
		return err
	}
	defer m.close()
	if err := m.receive(op, content); err != nil {
		return err
	}
	mark := func(how marking, wanted func(*executorv1.PackageChange) bool) error {
		if marked := names(op, wanted); len(marked) > 0 {
			return m.mark(ctx, how, marked, out)
		}
		return nil
	}

	// A transaction in progress would look like one that was cut short.
	if err := locks.whenFree(ctx, out, func() error { return nil }); locks.gaveUp != nil {
		return ErrNotBegun
	} else if err != nil {
		return err
	}
	if op.GetUpgradeAll() != nil {
		return m.upgrade(ctx, op, out)
	}
	if err := mark(markReleased, (*executorv1.PackageChange).GetRelease); err != nil {
		return err
	}
	if len(names(op, acts))+len(names(op, (*executorv1.PackageChange).GetPurge)) > 0 || op.GetFinish() {
		err = replacingPlaceholders(op, func() error { return m.transact(ctx, op, out) })
	}
	locks.interrupted, locks.gaveUp = nil, nil // A hold that was lifted must be put back.
	if err != nil {
		return errors.Join(err, mark(markHeld, (*executorv1.PackageChange).GetRelease))
	}
	return errors.Join(
		mark(markHeld, (*executorv1.PackageChange).GetHold),
		mark(markManual, (*executorv1.PackageChange).GetMarkManual),
	)
}

func acts(c *executorv1.PackageChange) bool {
	return c.GetAction() != executorv1.PackageAction_PACKAGE_ACTION_UNSPECIFIED
}

func removes(c *executorv1.PackageChange) bool  { return c.GetAction() == remove }
func upgrades(c *executorv1.PackageChange) bool { return c.GetAction() == upgrade }
func installs(c *executorv1.PackageChange) bool { return acts(c) && !removes(c) }
func hasFile(c *executorv1.PackageChange) bool  { return c.GetFile() != nil }

// byRecommends splits the changes into transactions, since a package manager has one setting for
// each. Those that want no recommended packages go first, or they might arrive as another's dependency.
// Removals go with the last, so that whatever takes their place is there.
func byRecommends(op *executorv1.ChangePackages) (parts [][]*executorv1.PackageChange) {
	var without, unset, with, removed []*executorv1.PackageChange
	for _, c := range op.GetChanges() {
		switch {
		case removes(c):
			removed = append(removed, c)
		case !acts(c):
		case c.Recommends == nil:
			unset = append(unset, c)
		case c.GetRecommends():
			with = append(with, c)
		default:
			without = append(without, c)
		}
	}
	for _, part := range [][]*executorv1.PackageChange{without, unset, with} {
		if len(part) > 0 {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return append(parts, removed)
	}
	parts[len(parts)-1] = append(parts[len(parts)-1], removed...)
	return parts
}

// recommendsOption returns the option that sets a part's recommends, given its start, or nothing.
func recommendsOption(start string, part []*executorv1.PackageChange) []string {
	if len(part) == 0 || part[0].Recommends == nil {
		return nil
	}
	return []string{start + strconv.FormatBool(part[0].GetRecommends())}
}

// names returns the packages whose changes are wanted.
func names(op *executorv1.ChangePackages, wanted func(*executorv1.PackageChange) bool) []string {
	var list []string
	for _, change := range op.GetChanges() {
		if wanted(change) {
			list = append(list, change.GetName())
		}
	}
	return list
}

// errExtraRemovals is the error for a transaction that would remove more than it names.
func errExtraRemovals(removed []string) error {
	return fault.Errorf("this would also remove %s", strings.Join(removed, ", ")).
		Hint("if they may go, declare them absent, before this package or next to it")
}

// An outdatedError is a failure that a newer package index might fix.
type outdatedError struct{ error }

func (e outdatedError) Unwrap() error { return e.error }

// chooseProvider returns what to install for a name that no real package has.
func chooseProvider(change *executorv1.PackageChange, providers []string) (string, error) {
	switch {
	case len(providers) == 0:
		return "", fmt.Errorf("no repository has a package called %s", change.GetName())
	case len(providers) > 1 || change.GetVersion() != "" || change.GetHold():
		return "", fault.Errorf("%s is a virtual package, provided by %s", change.GetName(), strings.Join(providers, ", ")).
			Hint("declare the one you want")
	}
	return providers[0], nil
}

// compareWhole orders two versions from a package manager. A missing epoch is 0, not a wildcard.
func compareWhole(scheme linux.VersionScheme, a, b string) int {
	if !strings.Contains(b, ":") {
		b = "0:" + b
	}
	return scheme.Compare(a, b)
}
