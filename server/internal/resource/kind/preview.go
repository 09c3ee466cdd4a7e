package kind

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Preview finds out what a plan's batches would bring along, such as a package's dependencies.
// Each batch is tried together with those before it. The zero value is ready.
type Preview struct {
	changes []*executorv1.PackageChange
	// told holds the packages that are declared, or that a note has named.
	told map[string]bool
}

// Probe returns the question to ask about the operations of the next batch, or nil if there is none.
func (p *Preview) Probe(batch []*executorv1.Operation) *executorv1.Probe {
	if p.told == nil {
		p.told = make(map[string]bool)
	}
	asks := false
	for _, op := range batch {
		for _, change := range op.GetChangePackages().GetChanges() {
			p.changes, p.told[change.GetName()] = append(p.changes, proto.CloneOf(change)), true
			asks = asks || brings(change)
		}
	}
	if !asks {
		return nil
	}
	return transactionProbe(&executorv1.ChangePackages{Changes: slices.Clone(p.changes)})
}

// SideEffects is what a batch does to packages that it does not name.
type SideEffects struct {
	// Installs has "name version", and Removes only names.
	Installs, Removes []string
	Upgrades          []*executorv1.PackageMove
}

// SideEffects returns what is new in the answer to a Probe.
func (p *Preview) SideEffects(answer *executorv1.Observation) (e SideEffects) {
	for _, move := range answer.GetTransaction().GetMoves() {
		name := move.GetName()
		switch {
		case p.told[name]:
		case move.GetAfter() == "":
			e.Removes = append(e.Removes, name)
		case move.GetBefore() == "":
			e.Installs = append(e.Installs, name+" "+move.GetAfter())
		default:
			e.Upgrades = append(e.Upgrades, move)
		}
		p.told[name] = true
	}
	slices.Sort(e.Removes)
	return e
}

// Notes says what else is installed and upgraded.
func (e SideEffects) Notes() (notes []string) {
	var moved []string
	for _, move := range e.Upgrades {
		moved = append(moved, move.GetName()+" "+move.GetBefore()+" -> "+move.GetAfter())
	}
	note := func(start string, packages []string) {
		if len(packages) > 0 {
			notes = append(notes, start+strings.Join(slices.Sorted(slices.Values(packages)), ", "))
		}
	}
	note("also installs ", e.Installs)
	note("also upgrades ", moved)
	return notes
}

// Foresees reports whether the answer to a Probe takes account of all that a diff installs.
// It does not if the node's index lacks the package.
func Foresees(answer *executorv1.Observation, d Diff) bool {
	for _, op := range d.Operations {
		for _, change := range op.GetChangePackages().GetChanges() {
			listed := func(move *executorv1.PackageMove) bool {
				return move.GetName() == change.GetName() || move.GetName() == withoutArchitecture(change.GetName())
			}
			if brings(change) && !slices.ContainsFunc(answer.GetTransaction().GetMoves(), listed) {
				return false
			}
		}
	}
	return true
}

// AvailabilityProbe asks which of the packages that the diffs install no repository has.
func AvailabilityProbe(diffs []Diff) *executorv1.Probe {
	op := &executorv1.ChangePackages{OnlyAvailability: true}
	for _, d := range diffs {
		for _, own := range d.Operations {
			op.Changes = append(op.Changes, own.GetChangePackages().GetChanges()...)
		}
	}
	return transactionProbe(op)
}

func brings(change *executorv1.PackageChange) bool {
	action := change.GetAction()
	return action != executorv1.PackageAction_PACKAGE_ACTION_UNSPECIFIED && action != executorv1.PackageAction_PACKAGE_ACTION_REMOVE
}
