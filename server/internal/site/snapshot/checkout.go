package snapshot

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// MaxAncestors is how many commits before its own a checkout lists.
const MaxAncestors = 200

var objectPattern = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// IsCommitID reports whether text is the whole id of a Git commit.
func IsCommitID(text string) bool { return objectPattern.MatchString(text) }

// ReadCheckout describes the Git checkout around dir, or returns nil if there is none.
// If Git cannot read the checkout, the description is empty.
func ReadCheckout(ctx context.Context, dir string) *suilv1.Checkout {
	if gitDir(dir) == "" {
		return nil
	}
	history, err := gitWords(ctx, dir, "rev-list", "--max-count="+strconv.Itoa(MaxAncestors), "HEAD", "--")
	if err != nil || len(history) == 0 {
		return &suilv1.Checkout{}
	}
	// In a shallow clone, the oldest commit still names its parent.
	ancestors := slices.Concat(history[1:], parents(ctx, dir, history[len(history)-1]))
	checkout := &suilv1.Checkout{
		Head: history[0], Shallow: isShallow(ctx, dir), Ancestors: ancestors[:min(len(ancestors), MaxAncestors)], Edited: edited(ctx, dir),
	}
	if len(checkout.GetEdited()) > 0 {
		checkout.Author = author(ctx, dir)
	}
	return checkout
}

// Follows reports whether the checkout around dir is at the commit of other, or has gone on from it.
// A commit that was only fetched does not count. If Git cannot tell, the answer is false.
func Follows(ctx context.Context, dir string, other *suilv1.Checkout) bool {
	commit := other.GetHead()
	switch {
	case !IsCommitID(commit):
		return false
	case reaches(ctx, dir, commit, "HEAD"):
		return true
	case reaches(ctx, dir, "HEAD", commit):
		return false
	}
	return isCutAfter(ctx, dir, commit) || rewrote(ctx, dir, commit)
}

// reaches reports whether commit is in the history of any of the tips.
func reaches(ctx context.Context, dir, commit string, tips ...string) bool {
	missing, err := gitWords(ctx, dir, slices.Concat([]string{"rev-list", "--max-count=1", commit, "--not"}, tips, []string{"--"})...)
	return err == nil && len(missing) == 0
}

// A move is an entry of a branch's reflog.
type move struct{ tip, reason string }

// rewrote reports whether the checked-out branch had the commit, and has kept its changes through every move since.
func rewrote(ctx context.Context, dir, commit string) bool {
	moves := movesSince(ctx, dir, commit)
	for i := 1; i < len(moves); i++ {
		switch from, to := moves[i-1].tip, moves[i].tip; {
		case reaches(ctx, dir, commit, to):
		case strings.HasPrefix(moves[i].reason, "commit (amend)") && sameCommitter(ctx, dir, from, to), sameFiles(ctx, dir, from, to), hasPatches(ctx, dir, to, commit):
			commit = to
		default:
			return false
		}
	}
	return len(moves) > 0 && reaches(ctx, dir, commit, "HEAD")
}

// movesSince returns the moves of the checked-out branch, oldest first, from the last that had the commit.
func movesSince(ctx context.Context, dir, commit string) []move {
	branch, err := gitWords(ctx, dir, "rev-parse", "--symbolic-full-name", "HEAD")
	if err != nil || len(branch) != 1 {
		return nil
	}
	reflog, _ := gitOutput(ctx, dir, "log", "--walk-reflogs", "--no-show-signature", "--max-count=1000", "--format=%H %gs", branch[0], "--")
	var moves []move
	var tips []string
	for line := range strings.Lines(reflog) {
		tip, reason, _ := strings.Cut(line, " ")
		moves, tips = append(moves, move{tip, reason}), append(tips, tip)
	}
	if !reaches(ctx, dir, commit, tips...) { // One call spares one for each move.
		return nil
	}
	moves = moves[:1+slices.IndexFunc(tips, func(tip string) bool { return reaches(ctx, dir, commit, tip) })]
	slices.Reverse(moves)
	return moves
}

// sameCommitter reports whether one person made two commits. An amendment to somebody else's may drop their change.
func sameCommitter(ctx context.Context, dir, a, b string) bool {
	addresses, err := gitWords(ctx, dir, "log", "--no-walk", "--no-show-signature", "--format=<%ce>", a, b, "--")
	return err == nil && len(slices.Compact(addresses)) == 1
}

// sameFiles reports whether two commits have the same tree, as after a squash.
func sameFiles(ctx context.Context, dir, a, b string) bool {
	trees, err := gitWords(ctx, dir, "rev-parse", a+"^{tree}", b+"^{tree}")
	return err == nil && len(trees) == 2 && trees[0] == trees[1]
}

// hasPatches reports whether the history of tip makes every change that the history of commit does, as after a rebase.
func hasPatches(ctx context.Context, dir, tip, commit string) bool {
	missing, err := gitWords(ctx, dir, "rev-list", "--max-count=1", "--cherry-pick", "--right-only", "--no-merges", tip+"..."+commit, "--")
	return err == nil && len(missing) == 0
}

func isShallow(ctx context.Context, dir string) bool {
	answer, _ := gitWords(ctx, dir, "rev-parse", "--is-shallow-repository")
	return slices.Equal(answer, []string{"true"})
}

// isCutAfter reports whether dir is a shallow clone whose history is cut off just after the commit.
func isCutAfter(ctx context.Context, dir, commit string) bool {
	oldest, _ := gitWords(ctx, dir, "rev-list", "--max-parents=0", "HEAD", "--")
	return slices.ContainsFunc(oldest, func(child string) bool { return slices.Contains(parents(ctx, dir, child), commit) })
}

// parents returns a commit's parents, even those that a shallow clone lacks.
func parents(ctx context.Context, dir, commit string) (found []string) {
	object, _ := gitOutput(ctx, dir, "cat-file", "commit", commit)
	header, _, _ := strings.Cut(object, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			found = append(found, parent)
		}
	}
	return found
}

// head returns the commit that is checked out around dir, or "".
func head(ctx context.Context, dir string) string {
	commit, _ := gitOutput(ctx, dir, "rev-parse", "--verify", "--quiet", "HEAD")
	return strings.TrimSpace(commit)
}

func gitWords(ctx context.Context, dir string, args ...string) ([]string, error) {
	out, err := gitOutput(ctx, dir, args...)
	return strings.Fields(out), err
}
