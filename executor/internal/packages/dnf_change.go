package packages

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/linux"
)

// transact resolves and checks all it can before it changes anything, since dnf needs one transaction
// to remove and another to install.
func (d *dnf) transact(ctx context.Context, op *executorv1.ChangePackages, out io.Writer) error {
	targets, err := d.targets(ctx, op)
	if _, outdated := errors.AsType[outdatedError](err); outdated {
		if err := d.run(ctx, out, "makecache", "--refresh"); err != nil {
			return err
		}
		clear(d.answers)
		targets, err = d.targets(ctx, op)
	}
	if err == nil && len(targets) > 0 {
		err = d.checkObsoletes(ctx, op, targets)
	}
	if err != nil {
		return err
	}
	if err := d.remove(ctx, names(op, removes), out); err != nil {
		return err
	}
	for _, args := range dnfInstalls(op, targets) {
		if err := d.run(ctx, out, args...); err != nil {
			return err
		}
	}
	return nil
}

// remove skips the packages that have gone already, along with another.
func (d *dnf) remove(ctx context.Context, removed []string, out io.Writer) error {
	removed = slices.DeleteFunc(removed, func(name string) bool {
		_, err := tool.Command("rpm", "--query", "--", name).Output(ctx)
		return tool.Exited(err, 1)
	})
	if len(removed) == 0 {
		return nil
	}
	// dnf would take their dependants with them. rpm refuses, and says which.
	if _, err := tool.Command("rpm", append([]string{"--erase", "--test", "--allmatches", "--"}, removed...)...).Output(ctx); err != nil {
		return fault.Errorf("%w", err).Hint("if those may go too, declare them absent, before this package or next to it")
	}
	return d.run(ctx, out, append([]string{"--setopt=clean_requirements_on_remove=False", "remove", "--"}, removed...)...)
}

// dnfInstalls returns the arguments of each transaction that installs some of the targets.
func dnfInstalls(op *executorv1.ChangePackages, targets map[string]string) (transactions [][]string) {
	for _, part := range byRecommends(op) {
		var own []string
		for _, change := range part {
			if target, ok := targets[change.GetName()]; ok {
				own = append(own, target)
			}
		}
		if len(own) > 0 {
			weak := recommendsOption("--setopt=install_weak_deps=", part)
			transactions = append(transactions, slices.Concat(weak, []string{"--setopt=obsoletes=False", "install", "--"}, own))
		}
	}
	return transactions
}

// targets returns the exact package or file to install, by name. If dnf lacks some, it returns the others along with the error.
func (d *dnf) targets(ctx context.Context, op *executorv1.ChangePackages) (map[string]string, error) {
	wanted := names(op, installs)
	if len(wanted) == 0 {
		return nil, nil //nolint:nilnil // An empty map is an answer.
	}
	available, err := d.query(ctx, append([]string{"--"}, wanted...)...)
	if err != nil {
		return nil, err
	}
	targets := make(map[string]string)
	var lacking []error
	for _, change := range op.GetChanges() {
		if installs(change) {
			if target, err := d.resolve(ctx, change, named(available, change.GetName())); err != nil {
				lacking = append(lacking, outdatedError{err})
			} else if target != "" {
				targets[change.GetName()] = target
			}
		}
	}
	return targets, errors.Join(lacking...)
}

// resolveFile returns the path of a change's file. A preview does not have the file, and makes do
// with its description, since dnf reads no more until it installs. Without either, the path is "".
func (d *dnf) resolveFile(change *executorv1.PackageChange) (string, error) {
	path, file := d.paths[change.GetName()], change.GetFile()
	if path != "" || len(file.GetDescription()) == 0 {
		return path, nil
	}
	path, _, err := d.put(file.GetSha256()+d.suffix, bytes.NewReader(file.GetDescription()))
	return path, err
}

func (d *dnf) resolve(ctx context.Context, change *executorv1.PackageChange, available []rpm) (string, error) {
	name, want := change.GetName(), change.GetVersion()
	if hasFile(change) {
		return d.resolveFile(change)
	}
	if len(available) == 0 {
		return d.soleProvider(ctx, change)
	}
	if want == "" {
		return name, nil
	}
	if upgrades(change) { // A still newer one may have come out since the node was observed.
		newest, err := d.upgradeOf(ctx, name)
		if err != nil {
			return "", err
		}
		if newest != "" && compareWhole(linux.RPM, newest, want) > 0 {
			want = newest
		}
	}
	slices.SortFunc(available, func(a, b rpm) int { return compareRPMs(b, a) })
	var versions []string
	for _, r := range available {
		if linux.RPM.Compare(r.version, want) == 0 {
			return r.name + "-" + r.version + strings.TrimPrefix(name, r.name), nil
		}
		versions = append(versions, r.version)
	}
	return "", fmt.Errorf("no repository has version %s of %s, only %s", want, name, strings.Join(slices.Compact(versions), ", "))
}

func compareRPMs(a, b rpm) int { return compareWhole(linux.RPM, a.version, b.version) }

func (d *dnf) soleProvider(ctx context.Context, change *executorv1.PackageChange) (string, error) {
	found, err := d.query(ctx, "--whatprovides", change.GetName())
	if err != nil {
		return "", err
	}
	return chooseProvider(change, rpmNames(found))
}

// checkObsoletes refuses targets that would replace an installed package, which
// is the one way in which `dnf install` removes any.
func (d *dnf) checkObsoletes(ctx context.Context, op *executorv1.ChangePackages, targets map[string]string) error {
	obsoletes, err := d.obsoletes(ctx, targets)
	if err != nil || len(obsoletes) == 0 {
		return err
	}
	installed, err := d.installed(ctx)
	if err != nil {
		return err
	}
	declared := names(op, acts)
	var replaced []rpm
	for line := range strings.Lines(string(obsoletes)) {
		for _, r := range installed {
			if r.satisfies(strings.Fields(line)) && !slices.ContainsFunc(declared, r.is) {
				replaced = append(replaced, r)
			}
		}
	}
	if len(replaced) > 0 {
		return errExtraRemovals(rpmNames(replaced))
	}
	return nil
}

// obsoletes returns the relations by which the targets replace other packages, one on each line.
func (d *dnf) obsoletes(ctx context.Context, targets map[string]string) (lines []byte, err error) {
	var files, listed []string
	for name, target := range targets {
		if d.paths[name] != "" {
			files = append(files, target)
		} else {
			listed = append(listed, target)
		}
	}
	if len(files) > 0 {
		if lines, err = tool.Command("rpm", append([]string{"--query", "--package", "--obsoletes", "--"}, files...)...).Output(ctx); err != nil {
			return nil, err
		}
	}
	if len(listed) == 0 {
		return lines, nil
	}
	more, err := d.call(append([]string{"--quiet", "repoquery", "--latest-limit=1", "--obsoletes", "--"}, listed...)...).Output(ctx)
	return append(lines, more...), err
}

// satisfies reports whether r falls under "name" or "name <= version".
func (r rpm) satisfies(relation []string) bool {
	if len(relation) != 3 || relation[0] != r.name {
		return slices.Equal(relation, []string{r.name})
	}
	sign := "<=>"[1+compareWhole(linux.RPM, r.version, relation[2])]
	return strings.IndexByte(relation[1], sign) >= 0
}
