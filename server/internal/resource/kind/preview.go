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
	brings := false
	for _, op := range batch {
		for _, change := range op.GetChangePackages().GetChanges() {
			p.changes, p.told[change.GetName()] = append(p.changes, proto.CloneOf(change)), true
			action := change.GetAction()
			brings = brings || action != executorv1.PackageAction_PACKAGE_ACTION_UNSPECIFIED && action != executorv1.PackageAction_PACKAGE_ACTION_REMOVE
		}
	}
	if !brings {
		return nil
	}
	return &executorv1.Probe{Kind: &executorv1.Probe_Transaction{Transaction: &executorv1.ChangePackages{Changes: slices.Clone(p.changes)}}}
}

// Notes says what is new in the answer to a Probe. It says nothing if the node could not tell.
func (p *Preview) Notes(answer *executorv1.Observation) (notes []string) {
	var installed, moved, removed []string
	for _, move := range answer.GetTransaction().GetMoves() {
		name := move.GetName()
		switch {
		case p.told[name]:
		case move.GetAfter() == "":
			removed = append(removed, name)
		case move.GetBefore() == "":
			installed = append(installed, name+" "+move.GetAfter())
		default:
			moved = append(moved, name+" "+move.GetBefore()+" -> "+move.GetAfter())
		}
		p.told[name] = true
	}
	note := func(start string, packages []string) {
		if len(packages) > 0 {
			notes = append(notes, start+strings.Join(slices.Sorted(slices.Values(packages)), ", "))
		}
	}
	note("also installs ", installed)
	note("also upgrades ", moved)
	note("the apply will fail unless these are declared absent, since it would also remove ", removed)
	return notes
}
