package converge

import (
	"fmt"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/phrase"
)

// consoleHint says how to undo the latest changes from a console, and what else may be to blame.
func consoleHint(left changes, unguarded resources) string {
	const most = 3
	var steps []string
	for _, c := range slices.Backward(left[max(0, len(left)-most):]) {
		steps = append(steps, c.undoByHand())
	}
	if len(left) > most {
		steps = append(steps, fmt.Sprintf("undo %d earlier changes as the report says of each", len(left)-most))
	}
	if len(unguarded) > 0 {
		steps = append(steps, "take back what was not guarded, as its changes show: "+unguarded.names())
	}
	return "from a console, as root: " + strings.Join(steps, "; ")
}

// undoByHand says how someone at the node's console can undo a change.
func (c *change) undoByHand() string {
	const most = 3
	first := c.members[0]
	var steps []string
	for _, old := range slices.Backward(c.before) {
		steps = append(steps, c.restoreByHand(old))
	}
	for _, op := range slices.Backward(c.operations) {
		// The commands of a sensitive resource may hold its old value.
		if op.GetChangePath() == nil && first.holdsSecret {
			steps = append(steps, "set "+first.id.String()+" back")
		} else if op.GetChangePath() == nil {
			steps = append(steps, reverseByHand(op.Operation, first))
		}
	}
	if steps = slices.Compact(steps); len(steps) > most {
		steps = append(steps[:most], "and so on")
	}
	return strings.Join(steps, "; ")
}

func (c *change) restoreByHand(old oldPath) string {
	path := phrase.ShellWords(old.GetPath())
	switch {
	case old.GetType() == executorv1.PathType_PATH_TYPE_UNSPECIFIED:
		return "rm -d " + path
	case old.GetTarget() != "":
		return "ln -sfn -- " + phrase.ShellWords(old.GetTarget(), old.GetPath())
	case len(c.operations) == 1 && c.operations[0].GetChangePath().GetBecomes() == nil:
		return fmt.Sprintf("chown %d:%d %s; chmod %04o %[3]s", old.GetUid(), old.GetGid(), path, old.GetMode())
	}
	return "if " + path + " is not the old one, move that back from .suil-undo, at the top of its file system"
}

func reverseByHand(op *executorv1.Operation, res *resource) string {
	switch op := op.GetKind().(type) {
	case *executorv1.Operation_ChangeUnit:
		return phrase.ShellWords("systemctl", reverseAction(op.ChangeUnit.GetAction()), op.ChangeUnit.GetName())
	case *executorv1.Operation_ChangePackages:
		return "remove the packages that were installed, and install those that were removed"
	case *executorv1.Operation_LoadNftTable:
		return phrase.ShellWords("nft", "delete", "table", op.LoadNftTable.GetFamily(), op.LoadNftTable.GetName())
	case *executorv1.Operation_Run:
		var undos []string
		for _, undo := range op.Run.GetUndo() {
			if len(undo.GetStdin()) == 0 {
				undos = append(undos, phrase.ShellWords(undo.GetArgv()...))
			}
		}
		switch {
		case len(undos) > 0:
			return strings.Join(undos, "; ")
		case op.Run.GetReload():
			return "run " + res.id.String() + " again, last"
		}
	}
	return "take back what " + res.id.String() + " did, as its changes show"
}

func reverseAction(action executorv1.UnitAction) string {
	switch action {
	case executorv1.UnitAction_UNIT_ACTION_START:
		return "stop"
	case executorv1.UnitAction_UNIT_ACTION_ENABLE:
		return "disable"
	case executorv1.UnitAction_UNIT_ACTION_DISABLE:
		return "enable"
	case executorv1.UnitAction_UNIT_ACTION_MASK:
		return "unmask"
	case executorv1.UnitAction_UNIT_ACTION_UNMASK:
		return "mask"
	}
	return "restart"
}
