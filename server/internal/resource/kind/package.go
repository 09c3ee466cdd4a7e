package kind

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/linux"
)

// Latest is the state of a package that follows the newest version.
const Latest State = "latest"

var (
	// A name that ends in "-" would tell apt to remove the package.
	packageName    = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9+._-]*[A-Za-z0-9+])?(:[a-z0-9]+)?$`)
	packageVersion = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9+.:~^_-]*$`)
)

// Package is a package that apt or dnf installs.
type Package struct {
	Name       string `attr:"name,key" doc:"Its name, with an architecture if that matters: libc6:i386 for apt, glibc.i686 for dnf."`
	Version    string `attr:"version" doc:"The exact version. An epoch left out matches any, and so does an RPM's release. A downgrade also needs hold = True."`
	Hold       *bool  `attr:"hold" doc:"Whether upgrades skip it. Without this, a held package is never changed."`
	Recommends *bool  `attr:"recommends" doc:"Whether the packages that it recommends are installed along with it. The default is the node's own setting."`
	Origin
	State State `attr:"state" doc:"present (the default), latest or absent."`
	Purge bool  `attr:"purge" doc:"With absent: whether its configuration files go too, even those that an earlier removal left."`

	// file is what the origin holds, once that has been read.
	file *PackageFile
}

// Validate implements Resource.
func (p *Package) Validate() error {
	switch {
	case !packageName.MatchString(p.Name):
		return invalid("name", "%q is not the name of a package", p.Name).hint("give one name, without wildcards; a version goes in version")
	case p.Version != "" && !packageVersion.MatchString(p.Version):
		return invalid("version", "%q is not an exact version", p.Version)
	case p.State != Latest && p.State.validate() != nil:
		return invalid("state", "must be %q, %q or %q, not %q", Present, Latest, Absent, p.State)
	case p.Purge && !p.absent():
		return invalid("purge", "needs state %q", Absent)
	case p.State != Latest && p.State != Absent:
		return p.validateFile()
	case p.fromFile():
		return invalid("state", "cannot be %q for a package that comes from a file", p.State)
	case p.Version != "":
		return invalid("version", "cannot be given with state %q", p.State)
	case isTrue(p.Hold):
		return invalid("hold", "cannot be True with state %q", p.State)
	}
	return nil
}

// Probes implements Resource.
func (p *Package) Probes() []*executorv1.Probe {
	probe := &executorv1.PackageProbe{Name: p.Name, Upgrade: p.State == Latest, Dependants: p.absent()}
	return []*executorv1.Probe{PackageProbe(probe)}
}

// Diff implements Resource.
func (p *Package) Diff(in Input) (Diff, error) {
	var d Diff
	found := in.Observed[0].GetPackage()
	change := &executorv1.PackageChange{Name: p.Name}
	var err error
	switch {
	case p.file != nil:
		err = p.compareFile(&d, found, change)
	case p.absent() && len(found.GetInstalled()) > 0 && p.neededToLogIn(in.Logins) && !in.Unguarded:
		err = ClosesWayIn(p.Name)
	case p.absent():
		p.compareAbsent(&d, found, change, in.Scope)
	case len(found.GetProviders()) > 0:
		err = p.compareVirtual(&d, found.GetProviders(), change)
	default:
		err = p.comparePresent(&d, found, change)
	}
	finish := p.compareUnfinished(&d, found.GetUnfinished(), in.Scope)
	if err := cmp.Or(err, p.compareHold(&d, found.GetHeld(), change)); err != nil || !d.Changed() {
		return d, err
	}

	if brings(change) {
		change.Recommends = p.Recommends
	}
	op := &executorv1.ChangePackages{Changes: []*executorv1.PackageChange{change}, Finish: finish}
	if finish || change.GetPurge() || change.GetAction() != executorv1.PackageAction_PACKAGE_ACTION_UNSPECIFIED {
		d.Effect, op.SuppressUnits = Unbounded, managedUnits(in.Scope)
		op.Placeholders = in.Scope.placeholdersBefore(p.Name)
	}
	d.Upgrade = change.GetAction() == executorv1.PackageAction_PACKAGE_ACTION_UPGRADE && len(d.Changes) == 1
	if d.Recheck = p.State == Latest && change.GetRelease(); d.Recheck {
		d.note("it is then upgraded, if a newer version exists")
	}
	d.do(&executorv1.Operation{Kind: &executorv1.Operation_ChangePackages{ChangePackages: op}})
	return d, nil
}

// neededToLogIn reports whether those users need the package to log in or escalate.
func (p *Package) neededToLogIn(logins []string) bool {
	return slices.ContainsFunc(logins, func(user string) bool {
		name := withoutArchitecture(p.Name)
		return name == "openssh-server" || (name == "sudo" && user != "root")
	})
}

func (p *Package) compareAbsent(d *Diff, found *executorv1.PackageState, change *executorv1.PackageChange, scope *Scope) {
	installed := len(found.GetInstalled()) > 0
	if installed {
		change.Action = executorv1.PackageAction_PACKAGE_ACTION_REMOVE
		d.change("state", cmp.Or(found.GetInstalled()[0].GetBroken(), string(Present)), string(Absent))
	}
	// rpm has only one way to remove a package.
	if p.Purge && (installed || found.GetConfigurationLeft()) && found.GetManager() != executorv1.PackageManager_PACKAGE_MANAGER_DNF {
		change.Purge = true
		d.change("configuration", string(Present), "purged")
		d.note("no copy is kept of what a purge deletes, which for some packages includes their data")
	}
	staying := slices.DeleteFunc(slices.Clone(found.GetDependants()), func(name string) bool {
		return declares(scope, ID{"package", name}, Absent)
	})
	if len(staying) > 0 {
		d.Strands = staying
		d.note("needed by %s: the removal fails rather than take along a package that is not declared absent", strings.Join(staying, ", "))
	}
}

func (p *Package) compareVirtual(d *Diff, providers []*executorv1.InstalledPackage, change *executorv1.PackageChange) error {
	provider := providers[max(0, slices.IndexFunc(providers, func(i *executorv1.InstalledPackage) bool { return !i.GetAutomatic() }))]
	if p.Version != "" || p.Hold != nil || p.State == Latest {
		return missing("%s is a virtual package, which has no version or hold: declare %s, which provides it", p.Name, provider.GetName())
	}
	d.note("provided by %s", provider.GetName())
	change.Name = provider.GetName()
	compareReason(d, provider, change)
	return nil
}

func (p *Package) comparePresent(d *Diff, found *executorv1.PackageState, change *executorv1.PackageChange) error {
	if len(found.GetInstalled()) == 0 {
		change.Action, change.Version = executorv1.PackageAction_PACKAGE_ACTION_INSTALL, p.Version
		d.Creates = true
		d.change("state", string(Absent), string(Present))
		if p.Version != "" {
			d.change("version", "", p.Version)
		}
		return nil
	}

	have, order := p.closest(found)
	if have.GetBroken() != "" {
		change.Action, change.Version = executorv1.PackageAction_PACKAGE_ACTION_REPAIR, p.Version
		d.change("state", have.GetBroken(), string(Present))
	}
	switch {
	case order > 0 && !isTrue(p.Hold):
		return fmt.Errorf("%s is installed, so version %s is a downgrade: say hold = True to allow it, and to keep it from being upgraded again",
			have.GetVersion(), p.Version)
	case order != 0:
		change.Action, change.Version = executorv1.PackageAction_PACKAGE_ACTION_INSTALL, p.Version
		d.change("version", have.GetVersion(), p.Version)
	case p.State == Latest && found.GetUpgrade() != "":
		change.Action, change.Version = executorv1.PackageAction_PACKAGE_ACTION_UPGRADE, found.GetUpgrade()
		d.change("version", have.GetVersion(), found.GetUpgrade())
	}
	compareReason(d, have, change)
	return nil
}

// closest returns the installed package that has the wanted version, or else
// the last, and how its version compares.
func (p *Package) closest(found *executorv1.PackageState) (have *executorv1.InstalledPackage, order int) {
	scheme, want := schemeOf(found.GetManager()), p.Version
	if p.file != nil && !strings.Contains(want, ":") {
		want = "0:" + want // A file's version is whole, so a missing epoch is no wildcard.
	}
	for _, have = range found.GetInstalled() {
		if p.Version == "" {
			break
		}
		if order = scheme.Compare(have.GetVersion(), want); order == 0 {
			break
		}
	}
	return have, order
}

func schemeOf(manager executorv1.PackageManager) linux.VersionScheme {
	if manager == executorv1.PackageManager_PACKAGE_MANAGER_DNF {
		return linux.RPM
	}
	return linux.Deb
}

// compareUnfinished reports whether p is to finish an interrupted run of dpkg. That falls to the
// catalogue's first package, except that each declared package repairs itself.
func (p *Package) compareUnfinished(d *Diff, run *executorv1.UnfinishedRun, scope *Scope) bool {
	if run == nil || scope.OfKind("package")[0].ID.Name != p.Name {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(run.GetBroken()), func(name string) bool { return scope.Declares(ID{"package", name}) })
	switch {
	case len(others) > 0:
		d.change("dpkg", "interrupted at "+strings.Join(others, ", "), "finished")
	case len(run.GetBroken()) == 0:
		d.change("dpkg", "interrupted", "finished")
	default:
		return false
	}
	return true
}

// compareReason keeps a declared package from being removed as an unused dependency.
func compareReason(d *Diff, have *executorv1.InstalledPackage, change *executorv1.PackageChange) {
	if have.GetAutomatic() {
		change.MarkManual = true
		d.change("installed", "as a dependency", "manually")
	}
}

// compareHold comes last, since a hold must be lifted for any other change.
func (p *Package) compareHold(d *Diff, held bool, change *executorv1.PackageChange) error {
	moves := change.GetAction() != executorv1.PackageAction_PACKAGE_ACTION_UNSPECIFIED
	if p.Hold == nil {
		if held && moves {
			return fmt.Errorf("%s is held, and not by this site: say hold = True to change it and keep the hold, or hold = False to lift it", p.Name)
		}
		return nil
	}
	if held != *p.Hold {
		d.change("hold", strconv.FormatBool(held), strconv.FormatBool(*p.Hold))
	}
	change.Release = held && (moves || !*p.Hold)
	change.Hold = *p.Hold && (moves || !held)
	return nil
}

// managedUnits returns the units whose running state the catalogue declares. A package's scripts must not start them.
func managedUnits(scope *Scope) []string {
	var units []string
	for _, declared := range scope.OfKind("service") {
		if s, ok := declared.Resource.(*Service); ok && (s.Running != nil || isTrue(s.Masked)) {
			units = append(units, s.unit())
		}
	}
	return units
}

// declares reports whether the catalogue wants a resource present, or absent.
func declares(scope *Scope, id ID, state State) bool {
	return scope.Declares(id) && isAbsent(scope.byID[id]) == (state == Absent)
}

// joinBatch makes one transaction of neighbouring packages.
func (*Package) joinBatch(batch, own *executorv1.Operation) {
	all, next := batch.GetChangePackages(), own.GetChangePackages()
	all.Changes, all.Finish = append(all.Changes, next.GetChanges()...), all.GetFinish() || next.GetFinish()
	if all.GetPlaceholders() == nil { // Neighbours have the same ones, or none.
		all.Placeholders = next.GetPlaceholders()
	}
	all.SuppressUnits = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all.GetSuppressUnits(), next.GetSuppressUnits()))))
}

func (p *Package) absent() bool   { return p.State == Absent }
func (p *Package) volatile() bool { return p.State == Latest }

// ConfiguresPackages reports whether a resource is a path that tells apt or dnf
// where packages come from, or whose signature to trust.
func ConfiguresPackages(id ID) bool {
	return slices.Contains([]string{"file", "directory", "download", "symlink", "tree"}, id.Kind) &&
		slices.ContainsFunc([]string{"/etc/apt/", "/usr/share/keyrings/", "/etc/yum.repos.d/", "/etc/pki/rpm-gpg/"}, func(dir string) bool {
			return strings.HasPrefix(id.Name+"/", dir)
		})
}
