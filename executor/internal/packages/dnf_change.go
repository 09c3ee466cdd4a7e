package packages

import (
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
	if removed := names(op, removes); len(removed) > 0 {
		// dnf would take their dependants with them. rpm refuses, and says which.
		if _, err := tool.Command("rpm", append([]string{"--erase", "--test", "--allmatches", "--"}, removed...)...).Output(ctx); err != nil {
			return fault.Errorf("%w", err).Hint("if those may go too, declare them absent, before this package or next to it")
		}
		args := []string{"--setopt=clean_requirements_on_remove=False", "remove", "--"}
		if err := d.run(ctx, out, append(args, removed...)...); err != nil {
			return err
		}
	}
	if len(targets) == 0 {
		return nil
	}
	return d.run(ctx, out, dnfInstall(targets)...)
}

func dnfInstall(targets []string) []string {
	return append([]string{"--setopt=obsoletes=False", "install", "--"}, targets...)
}

// targets returns the exact packages to install. If dnf lacks some, it returns the others along with the error.
func (d *dnf) targets(ctx context.Context, op *executorv1.ChangePackages) ([]string, error) {
	wanted := names(op, installs)
	if len(wanted) == 0 {
		return nil, nil
	}
	available, err := d.query(ctx, append([]string{"--"}, wanted...)...)
	if err != nil {
		return nil, err
	}
	var targets []string
	var lacking []error
	for _, change := range op.GetChanges() {
		if installs(change) {
			if target, err := d.resolve(ctx, change, named(available, change.GetName())); err != nil {
				lacking = append(lacking, outdatedError{err})
			} else {
				targets = append(targets, target)
			}
		}
	}
	return targets, errors.Join(lacking...)
}

func (d *dnf) resolve(ctx context.Context, change *executorv1.PackageChange, available []rpm) (string, error) {
	name, want := change.GetName(), change.GetVersion()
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
func (d *dnf) checkObsoletes(ctx context.Context, op *executorv1.ChangePackages, targets []string) error {
	obsoletes, err := d.call(append([]string{"--quiet", "repoquery", "--latest-limit=1", "--obsoletes", "--"}, targets...)...).Output(ctx)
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

// satisfies reports whether r falls under "name" or "name <= version".
func (r rpm) satisfies(relation []string) bool {
	if len(relation) != 3 || relation[0] != r.name {
		return slices.Equal(relation, []string{r.name})
	}
	sign := "<=>"[1+compareWhole(linux.RPM, r.version, relation[2])]
	return strings.IndexByte(relation[1], sign) >= 0
}
