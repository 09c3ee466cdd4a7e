package kind

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// packageRemover removes a package, or only Suil's hold on one that stays.
type packageRemover struct{ traced }

func (p packageRemover) probes() []*executorv1.Probe {
	probe := &executorv1.PackageProbe{Name: p.name(), Dependants: p.Pruning && Created(p.left)}
	return []*executorv1.Probe{PackageProbe(probe)}
}

func (p packageRemover) present(in Input) bool {
	found := in.Observed[0].GetPackage()
	return len(found.GetInstalled()) > 0 && (p.trace.GetKind() == tracePackage || found.GetHeld())
}

func (p packageRemover) remove(v *Verdict, in Input) error {
	if p.trace.GetKind() == tracePackage {
		return p.uninstall(v, in.Observed[0].GetPackage())
	}
	if err := p.foreign(); err != nil || v.Changed() {
		return err
	}
	v.change("hold", "true", "false")
	v.changePackages(&executorv1.PackageChange{Name: p.name(), Release: true})
	return nil
}

// uninstall takes along the packages that need this one, if they go anyway or came only as dependencies.
func (p packageRemover) uninstall(v *Verdict, found *executorv1.PackageState) error {
	needers := slices.DeleteFunc(slices.Clone(found.GetDependants()), func(name string) bool {
		id := ID{"package", name}
		return p.goes(id) || p.Left[id] == nil && !p.scope.Declares(id) && slices.Contains(found.GetAutomaticDependants(), name)
	})
	heldBySuil := slices.ContainsFunc(p.left.GetTraces(), func(t *Trace) bool { return t.GetKind() == traceHold && t.GetOrigin() == created })
	switch err := p.foreign(); {
	case err != nil:
		return err
	case (&Package{Name: p.name()}).neededToLogIn(p.Logins):
		return errors.New("Suil needs it to log in") //nolint:staticcheck // It starts with a name.
	case len(needers) > 0:
		return fmt.Errorf("it is needed by %s", firstFew(needers, ", "))
	case found.GetHeld() && !heldBySuil:
		return errors.New("it is held, and not by Suil")
	}
	const remove = executorv1.PackageAction_PACKAGE_ACTION_REMOVE
	changes := []*executorv1.PackageChange{{Name: p.name(), Action: remove, Release: found.GetHeld()}}
	for _, name := range found.GetDependants() {
		changes = append(changes, &executorv1.PackageChange{Name: name, Action: remove})
	}
	v.Effect = Unbounded
	v.change("state", string(Present), string(Absent))
	if len(changes) > 1 {
		v.change("with", strings.Join(found.GetDependants(), ", "), string(Absent))
	}
	v.changePackages(changes...)
	return nil
}

func (d *Diff) changePackages(changes ...*executorv1.PackageChange) {
	d.do(&executorv1.Operation{Kind: &executorv1.Operation_ChangePackages{ChangePackages: &executorv1.ChangePackages{Changes: changes}}})
}

// unitRemover stops, disables or unmasks a unit.
type unitRemover struct{ traced }

func (u unitRemover) probes() []*executorv1.Probe { return (&Service{Name: u.name()}).Probes() }

func (u unitRemover) present(in Input) bool {
	found := in.Observed[0].GetUnit()
	switch u.trace.GetKind() {
	case traceEnabled:
		return strings.HasPrefix(found.GetFileState(), "enabled")
	case traceMasked:
		return strings.HasPrefix(found.GetFileState(), "masked")
	}
	return found.GetActiveState() != "inactive" && found.GetActiveState() != "failed"
}

func (u unitRemover) remove(v *Verdict, in Input) error {
	found := in.Observed[0].GetUnit()
	switch err := u.foreign(); {
	case u.goes((&Service{Name: u.name()}).unitFile()): // Whoever started it, it cannot outlive its file.
	case err != nil && Created(u.left): // A package enables its own units.
		return errUnremarkable
	case err != nil:
		return err
	case u.trace.GetKind() != traceMasked && len(u.Logins) > 0 && unitControlsLogin(u.name()):
		return errors.New("the way into the node may depend on it")
	}
	v.Effect = Wide
	switch u.trace.GetKind() {
	case traceEnabled:
		v.changeUnit(found, executorv1.UnitAction_UNIT_ACTION_DISABLE, "enabled", "true", "false")
	case traceMasked:
		v.changeUnit(found, executorv1.UnitAction_UNIT_ACTION_UNMASK, "masked", "true", "false")
	default:
		v.changeUnit(found, executorv1.UnitAction_UNIT_ACTION_STOP, "running", "true", "false")
	}
	return nil
}

type mountRemover struct{ traced }

func (m mountRemover) absent() *Mount { return &Mount{Path: m.name(), State: Absent} }

func (m mountRemover) probes() []*executorv1.Probe {
	return append(m.absent().Probes(), PathProbe(&executorv1.PathProbe{Path: m.name(), Listing: executorv1.Listing_LISTING_ENTRIES}))
}

func (m mountRemover) line(in Input) string {
	return fstab(splitLines(string(in.Observed[0].GetPath().GetContent()))).linesFor(m.name())
}

func (m mountRemover) present(in Input) bool {
	return m.line(in) != "" || in.Observed[1].GetMount().GetMount() != nil
}

func (m mountRemover) remove(v *Verdict, in Input) error {
	if err := cmp.Or(m.foreign(), m.edited(m.line(in))); err != nil {
		return err
	}
	stays := func(e *executorv1.DirectoryEntry) bool { return !in.Removed(m.name() + "/" + e.GetPath()) }
	if inMemory(in.Observed[1].GetMount().GetMount()) && slices.ContainsFunc(in.Observed[2].GetPath().GetEntries(), stays) {
		return errors.New("the files in it would be lost")
	}
	v.change("state", string(Present), string(Absent))
	return v.absorb(m.absent(), in)
}

// tableRemover deletes a live firewall table. Its files are traces of their own.
type tableRemover struct{ traced }

func (t tableRemover) absent() *NftTable {
	return &NftTable{Name: t.left.GetId().GetName(), Family: t.name(), State: Absent}
}

func (t tableRemover) probes() []*executorv1.Probe { return t.absent().Probes()[1:2] }
func (tableRemover) present(in Input) bool         { return len(in.Observed[0].GetNftTable().GetLive()) > 0 }

func (t tableRemover) remove(v *Verdict, _ Input) error {
	if err := t.foreign(); err != nil {
		return err
	}
	v.change("state", string(Present), string(Absent))
	t.absent().load(&v.Diff)
	return nil
}
