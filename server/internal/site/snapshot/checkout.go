package snapshot

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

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
	oldestParents, _ := readCommit(ctx, dir, history[len(history)-1])
	ancestors := slices.Concat(history[1:], oldestParents)
	_, at := readCommit(ctx, dir, history[0])
	return &suilv1.Checkout{Head: history[0], CommittedAt: timestamppb.New(at), Ancestors: ancestors[:min(len(ancestors), MaxAncestors)]}
}

// Follows reports whether the checkout around dir is at the commit of other, or has gone on from it.
// A commit that was only fetched does not count. If Git cannot tell, the answer is false.
func Follows(ctx context.Context, dir string, other *suilv1.Checkout) bool {
	commit := other.GetHead()
	if !IsCommitID(commit) {
		return false
	}
	switch {
	case reaches(ctx, dir, commit, "HEAD"):
		return true
	case slices.Contains(other.GetAncestors(), head(ctx, dir)), reaches(ctx, dir, "HEAD", commit):
		return false
	}
	return rewrote(ctx, dir, commit) || isShallowAfter(ctx, dir, other)
}

// reaches reports whether commit is in the history of any of the tips.
func reaches(ctx context.Context, dir, commit string, tips ...string) bool {
	missing, err := gitWords(ctx, dir, slices.Concat([]string{"rev-list", "--max-count=1", commit, "--not"}, tips, []string{"--"})...)
	return err == nil && len(missing) == 0
}

// rewrote reports whether the checked-out branch had the commit before an amend or a rebase.
func rewrote(ctx context.Context, dir, commit string) bool {
	branch, err := gitWords(ctx, dir, "rev-parse", "--symbolic-full-name", "HEAD")
	if err != nil || len(branch) != 1 {
		return false
	}
	former, err := gitWords(ctx, dir, "rev-list", "--walk-reflogs", "--max-count=1000", branch[0], "--")
	return err == nil && reaches(ctx, dir, commit, former...)
}

// isShallowAfter reports whether dir is a shallow clone whose history is cut off after the
// commit of other. Unless the cut is just after that commit, only the dates can show this.
func isShallowAfter(ctx context.Context, dir string, other *suilv1.Checkout) bool {
	if shallow, _ := gitWords(ctx, dir, "rev-parse", "--is-shallow-repository"); !slices.Equal(shallow, []string{"true"}) {
		return false
	}
	oldest, _ := gitWords(ctx, dir, "rev-list", "--max-parents=0", "HEAD", "--")
	return slices.ContainsFunc(oldest, func(commit string) bool {
		parents, at := readCommit(ctx, dir, commit)
		if len(parents) == 0 || slices.Contains(other.GetAncestors(), commit) {
			return false
		}
		return slices.Contains(parents, other.GetHead()) || !at.Before(other.GetCommittedAt().AsTime())
	})
}

// readCommit returns a commit's parents, even those that a shallow clone lacks, and its date.
// Both are zero if it cannot be read.
func readCommit(ctx context.Context, dir, commit string) (parents []string, at time.Time) {
	object, _ := gitOutput(ctx, dir, "cat-file", "commit", commit)
	header, _, _ := strings.Cut(object, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		switch words := strings.Split(line, " "); {
		case words[0] == "parent" && len(words) == 2:
			parents = append(parents, words[1])
		case words[0] == "committer" && len(words) > 2: // It ends in seconds and a time zone.
			seconds, _ := strconv.ParseInt(words[len(words)-2], 10, 64)
			at = time.Unix(seconds, 0)
		}
	}
	return parents, at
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
