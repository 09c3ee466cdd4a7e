package kind

import (
	"fmt"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Input is all that a Diff may depend on.
type Input struct {
	// Observed answers the resource's probes, in order. None is an error.
	Observed []*executorv1.Observation
	// Refresh is what other resources' changes ask of this one.
	Refresh Refresh
	// Scope is the catalogue that the resource is part of.
	Scope *Scope
	// Module is the module that declared the resource.
	Module string
	// Logins are the users that Suil logs in as.
	Logins []string
	// Unguarded says that the site accepts a change that locks Suil out.
	Unguarded bool
	// Sensitive says that the resource's content holds a secret.
	Sensitive bool
	// Created says that an earlier run is known to have created the resource.
	Created bool
	// Edited reports whether a file is known to differ from what the last run left there. It may be nil.
	Edited func(file *executorv1.PathState) bool
	// Removed reports whether a change that comes earlier, and has not been made yet, removes a path.
	// Pruned does the same for a resource that has left the catalogue. Only a Removal needs them.
	Removed func(path string) bool
	Pruned  func(ID) bool
	// Verifying says that the changes have been made, and this is the final observation.
	Verifying bool
}

// Refresh is what a change asks of the resources it notifies. The greater value wins.
type Refresh int

// The degrees of refresh.
const (
	NoRefresh Refresh = iota
	Reload
	Restart
)

// Diff is how a node differs from a resource, and the operations that make it match.
type Diff struct {
	// Changes are for people. The caller withholds what is sensitive.
	Changes []*suilv1.Change
	// Operations run in order, each only if the one before succeeded. The
	// caller may modify them.
	Operations []*executorv1.Operation
	// Contents opens the content that operations stream, by its hash.
	Contents map[string]Opener
	// Parts holds, for a file that is written whole but shared with others, the only text that is replaced.
	Parts map[string]string
	// Strands names what still needs the thing that the operations remove.
	Strands []string
	// Notes are side effects worth knowing of.
	Notes []string
	// AtBoot says what is left for the first boot of an image.
	AtBoot string
	// Effect is how far the operations reach.
	Effect Effect
	// Guard says that, on this node, the change could lock Suil out.
	Guard bool
	// Creates says that the operations make a package or an account that is not on the node. For a path, they tell that themselves.
	Creates bool
	// Upgrade says that the only difference is that a newer version exists.
	Upgrade bool
	// Renewal says that the only difference is that time has passed, as for a certificate that is due.
	Renewal bool
	// Originals holds what to keep of a file that is taken over, by path, where that must be less than all of it.
	Originals map[string][]byte
	// Recheck says to compare again after the operations, since they may reveal another difference, as lifting a package's hold does.
	Recheck bool
	// Certain says that the diff is the same whatever state the node is in.
	Certain bool
	// Vacant says that, the converged node has nothing for this resource, as with
	// a stopped service that has no unit. Such a resource is not recorded as managed.
	Vacant bool
	// Ineffective says why the node would not act on the resource, even after the operations. A later
	// change may mend that, so the resource fails only if it still holds at the end of the run.
	Ineffective error
	// Reboot is set if the operations reboot the node.
	Reboot *Rebooting
	// Set is the validator that the change must pass with its neighbours.
	Set Set
}

// Effect is how far a change reaches beyond its own resource.
type Effect int

const (
	// Narrow changes nothing else.
	Narrow Effect = iota
	// Wide has side effects, as on accounts and services, so the node is
	// observed again before any other kind of resource changes.
	Wide
	// Unbounded is Wide, and may change anything, as packages, mounts and
	// commands do.
	Unbounded
)

// Changed reports whether the node differs. A check has operations, but never differs.
func (d *Diff) Changed() bool { return len(d.Changes) > 0 }

// Removes returns the paths that the operations remove.
func (d *Diff) Removes() (paths []string) {
	for _, op := range d.Operations {
		if change := op.GetChangePath(); change.GetAbsent() {
			paths = append(paths, change.GetPath())
		}
	}
	return paths
}

// Links returns the targets of the symbolic links that the operations make, by resolved path.
func (d *Diff) Links() (targets map[string]string) {
	for _, op := range d.Operations {
		if change := op.GetChangePath(); change.GetSymlink() != "" {
			if targets == nil {
				targets = make(map[string]string)
			}
			targets[change.GetPath()] = change.GetSymlink()
		}
	}
	return targets
}

func (d *Diff) change(attribute, before, after string) {
	d.Changes = append(d.Changes, &suilv1.Change{Attribute: attribute, Before: before, After: after})
}

func (d *Diff) changes(attribute string) bool {
	return slices.ContainsFunc(d.Changes, func(c *suilv1.Change) bool { return c.GetAttribute() == attribute })
}

func (d *Diff) note(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *Diff) do(op *executorv1.Operation) { d.Operations = append(d.Operations, op) }

func (d *Diff) run(run *executorv1.Run) {
	d.do(&executorv1.Operation{Kind: &executorv1.Operation_Run{Run: run}})
}

func toolCall(argv ...string) *executorv1.Command { return &executorv1.Command{Argv: argv} }

// runTool adds a command, and those that undo it if it is guarded.
func (d *Diff) runTool(command *executorv1.Command, undo ...*executorv1.Command) {
	d.run(&executorv1.Run{Command: command, Undo: undo})
}
