package packages

import (
	"cmp"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
)

// sortMoves gives moves one order, whichever the package manager would make them in.
func sortMoves(moves []*executorv1.PackageMove) []*executorv1.PackageMove {
	slices.SortFunc(moves, compareMoves)
	return moves
}

func compareMoves(a, b *executorv1.PackageMove) int {
	return cmp.Or(cmp.Compare(a.GetName(), b.GetName()), cmp.Compare(a.GetBefore(), b.GetBefore()), cmp.Compare(a.GetAfter(), b.GetAfter()))
}

// checkMoves refuses an upgrade that would do anything that the server has not seen.
func checkMoves(op *executorv1.UpgradeAll, moves []*executorv1.PackageMove) error {
	var unseen []string
	for _, move := range moves {
		if _, seen := slices.BinarySearchFunc(op.GetMoves(), move, compareMoves); !seen {
			unseen = append(unseen, move.GetName())
		}
	}
	if len(unseen) > 0 {
		return fault.Errorf("nothing was upgraded, since the repositories have just changed for %s", strings.Join(unseen, ", ")).Hint("run it again")
	}
	return nil
}
