package packages

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/linux"
)

const fixBroken = "--fix-broken"

func (a *apt) transact(ctx context.Context, op *executorv1.ChangePackages, out io.Writer) error {
	path, err := suppressStarts(ctx, op.GetSuppressUnits())
	defer os.RemoveAll(shimDir)
	if err != nil {
		return fmt.Errorf("keep services from starting early: %w", err)
	}
	if op, err = a.finishInterrupted(ctx, op, path, out); err != nil {
		return err
	}
	if len(names(op, acts)) > 0 {
		if err := a.attemptWithIndex(ctx, op, path, out); err != nil {
			return err
		}
	}
	return a.purge(ctx, op, path, out)
}

// purge comes after the removals, so it can take no other package along.
func (a *apt) purge(ctx context.Context, op *executorv1.ChangePackages, path string, out io.Writer) error {
	purged := names(op, (*executorv1.PackageChange).GetPurge)
	if len(purged) == 0 {
		return nil
	}
	db, err := readDpkg()
	if err != nil {
		return err
	}
	purged = slices.DeleteFunc(purged, func(name string) bool { return db.packages[db.key(name)].state != configFiles })
	if len(purged) == 0 {
		return nil
	}
	args := changeArgs("purge", append([]string{"-o", "DPkg::Path=" + path, "--"}, purged...))
	return a.locks.stream(ctx, aptCall("apt-get", args...), out)
}

// attemptWithIndex refreshes the index if it is stale, or if an attempt without that fails.
func (a *apt) attemptWithIndex(ctx context.Context, op *executorv1.ChangePackages, path string, out io.Writer) error {
	needsIndex := len(names(op, installs)) > 0
	if !needsIndex || !indexStale() {
		err := a.attempt(ctx, op, path, out)
		if _, outdated := errors.AsType[outdatedError](err); !outdated || !needsIndex {
			return err
		}
	}
	// One dead repository fails the refresh, yet the others may have all we need.
	refreshErr := a.refreshIndex(ctx, out)
	if err := a.attempt(ctx, op, path, out); err != nil {
		return errors.Join(err, refreshErr)
	}
	return nil
}

// finishInterrupted lets dpkg replay its journal, without which apt will not run. If op
// is to finish an interrupted run, the result also repairs what dpkg alone could not.
func (a *apt) finishInterrupted(ctx context.Context, op *executorv1.ChangePackages, path string, out io.Writer) (*executorv1.ChangePackages, error) {
	if journal, _ := filepath.Glob(dpkgJournal); len(journal) == 0 && !op.GetFinish() {
		return op, nil
	}
	call := tool.Command("dpkg", "--force-confdef", "--force-confold", "--configure", "--pending")
	call.Env = append(unattended(), "PATH="+path)
	_ = a.locks.stream(ctx, call, out) // What it cannot configure, apt goes on to repair or report.
	if !op.GetFinish() {
		return op, nil
	}
	db, err := readDpkg()
	if err != nil {
		return nil, err
	}
	all := &executorv1.ChangePackages{Changes: slices.Clone(op.GetChanges()), Placeholders: op.GetPlaceholders()}
	for _, key := range db.broken {
		if slices.ContainsFunc(names(op, acts), func(name string) bool { return db.key(name) == key }) {
			continue
		}
		change := &executorv1.PackageChange{Name: key, Action: repair}
		if selection := db.packages[key].selection; selection == "deinstall" || selection == "purge" {
			change.Action = remove
		}
		all.Changes = append(all.Changes, change)
	}
	return all, nil
}

// attempt makes the transaction with the index as it is. Package scripts get path as their PATH.
func (a *apt) attempt(ctx context.Context, op *executorv1.ChangePackages, path string, out io.Writer) (err error) {
	if a.db, err = readDpkg(); err != nil {
		return err
	}
	transactions, err := a.arguments(ctx, op)
	if err != nil {
		return outdatedError{err}
	}
	for _, args := range transactions {
		if slices.Contains(args, fixBroken) {
			if err := a.repairBroken(ctx, op, args, path, out); err != nil {
				return err
			}
		}
		if err := a.install(ctx, op, args, path, out); err != nil {
			return err
		}
	}
	return nil
}

// repairBroken works around two cases in which `apt-get install --fix-broken PACKAGE` repairs nothing.
func (a *apt) repairBroken(ctx context.Context, op *executorv1.ChangePackages, args []string, path string, out io.Writer) error {
	// apt installs a broken package's missing dependencies only if no package is named.
	if _, err := a.simulate(ctx, args); err != nil {
		if err := a.install(ctx, op, []string{fixBroken}, path, out); err != nil {
			return err
		}
	}
	// apt considers a half-unpacked package up to date, so it must be reinstalled.
	partial := slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		key, _, _ := strings.Cut(cmp.Or(a.packageAt(arg), arg), "=")
		found := a.db.packages[a.db.key(key)]
		return found.state != "half-installed" && found.flag != "reinstreq"
	})
	if len(partial) == 0 {
		return nil
	}
	return a.install(ctx, op, append([]string{"--reinstall", "--allow-downgrades", "--"}, partial...), path, out)
}

// install runs `apt-get install`, unless that would remove a package which op does not.
func (a *apt) install(ctx context.Context, op *executorv1.ChangePackages, args []string, path string, out io.Writer) error {
	moves, err := a.simulate(ctx, args)
	if err != nil {
		return outdatedError{err}
	}
	removed := removals(moves)
	for _, name := range names(op, removes) {
		removed = slices.DeleteFunc(removed, func(key string) bool { return key == a.db.key(name) })
	}
	if len(removed) > 0 {
		return errExtraRemovals(removed)
	}

	started := modified(dpkgStatus)
	call := aptCall("apt-get", append([]string{"-o", "DPkg::Path=" + path}, installArgs(args)...)...)
	err = a.locks.stream(ctx, clearingPlaceholders(call, op), out)
	if err != nil && modified(dpkgStatus).Equal(started) {
		return outdatedError{err} // dpkg never ran, as when a file has left the mirror.
	}
	return err
}

func installArgs(args []string) []string { return changeArgs("install", args) }

// changeArgs returns the arguments with which apt-get asks nothing, and keeps edited configuration files.
func changeArgs(verb string, args []string) []string {
	return append([]string{
		"--quiet", "--yes",
		"-o", "APT::Get::AutomaticRemove=false",
		"-o", "Dpkg::Use-Pty=false",
		"-o", "Dpkg::Options::=--force-confdef",
		"-o", "Dpkg::Options::=--force-confold",
		verb,
	}, args...)
}

// arguments turns the changes into options and exact packages for each `apt-get install`.
// If the index lacks some, it returns the others along with the error.
func (a *apt) arguments(ctx context.Context, op *executorv1.ChangePackages) (transactions [][]string, err error) {
	var available map[string][]string
	if wanted := names(op, installs); len(wanted) > 0 {
		if available, err = a.show(ctx, a.index, wanted...); err != nil {
			return nil, err
		}
	}
	var lacking []error
	for _, part := range byRecommends(op) {
		options, err := a.fileSources(op, part)
		if err != nil {
			return nil, err
		}
		options = append(options, recommendsOption("--option=APT::Install-Recommends=", part)...)
		var targets []string
		for _, change := range part {
			key := a.db.key(change.GetName())
			if found := a.db.packages[key]; found.present() && found.broken() != "" {
				options = append(options, fixBroken, "-o", "Dpkg::Options::=--force-remove-reinstreq")
			}
			if change.GetVersion() != "" && !upgrades(change) {
				options = append(options, "--allow-downgrades") // The server has allowed or refused each.
			}
			if removes(change) {
				// It may have gone along with another, and apt knows nothing of a file's package that is gone.
				if a.db.packages[key].present() {
					targets = append(targets, key+"-")
				}
			} else if target, err := a.resolve(ctx, change, available[key]); err != nil {
				lacking = append(lacking, err)
			} else {
				targets = append(targets, target)
			}
		}
		transactions = append(transactions, slices.Concat(options, []string{"--"}, targets))
	}
	return transactions, errors.Join(lacking...)
}

// fileSources returns the options that let a part see the packages that come from files.
// A preview does not have the files, and makes an index of their descriptions.
func (a *apt) fileSources(op *executorv1.ChangePackages, part []*executorv1.PackageChange) (options []string, err error) {
	var index []byte
	for _, change := range op.GetChanges() {
		switch path := a.paths[change.GetName()]; {
		case !hasFile(change):
		case path == "":
			index = append(append(index, change.GetFile().GetDescription()...), '\n')
		case !slices.Contains(part, change): // Its own are among its targets.
			options = append(options, "--with-source="+path)
		}
	}
	if index == nil {
		return options, nil
	}
	path, _, err := a.put("Packages", bytes.NewReader(index))
	return append(options, "--with-source="+path), err
}

// resolveFile refuses a file for another architecture, which apt would install under another name.
func (a *apt) resolveFile(change *executorv1.PackageChange) (string, error) {
	key := a.db.key(change.GetName())
	for s := range stanzas(string(change.GetFile().GetDescription())) {
		if a.db.keyOf(s) != key {
			return "", fmt.Errorf("the file holds %s for %s, and the node is %s", s.name, s.arch, a.db.native)
		}
	}
	return cmp.Or(a.paths[change.GetName()], key+"="+change.GetVersion()), nil
}

// resolve names what to install, given the versions available under the change's own name.
func (a *apt) resolve(ctx context.Context, change *executorv1.PackageChange, versions []string) (string, error) {
	key, want := a.db.key(change.GetName()), change.GetVersion()
	if hasFile(change) {
		return a.resolveFile(change)
	}
	if len(versions) == 0 {
		return a.soleProvider(ctx, change)
	}
	if upgrades(change) && slices.ContainsFunc(versions, func(v string) bool { return compareWhole(linux.Deb, v, want) >= 0 }) {
		return key, nil
	}
	if want == "" {
		// A repair is no reason to upgrade, if the same version is still available.
		if have := a.db.packages[key].version; change.GetAction() == repair && slices.Contains(versions, have) {
			return key + "=" + have, nil
		}
		return key, nil
	}
	for _, version := range versions {
		if linux.Deb.Compare(version, want) == 0 {
			return key + "=" + version, nil
		}
	}
	return "", fmt.Errorf("no repository has version %s of %s, only %s", want, key, strings.Join(versions, ", "))
}

func (a *apt) soleProvider(ctx context.Context, change *executorv1.PackageChange) (string, error) {
	text, err := aptCall("apt-cache", append(slices.Clone(a.index), "dumpavail")...).Output(ctx)
	if err != nil {
		return "", err
	}
	var providers []string
	for s := range stanzas(string(text)) {
		if s.offers(change.GetName()) && a.db.keyOf(s) == s.name {
			providers = append(providers, s.name)
		}
	}
	slices.Sort(providers)
	return chooseProvider(change, slices.Compact(providers))
}
