package revision

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
)

// refuseStale refuses a push from a Git checkout that lacks what the current revision's had.
// The server's own folder is never stale.
func refuseStale(r store.Reader, revision *Revision, header *suilv1.PushHeader, actor string) error {
	if revision.fromFolder || header.GetForce() || header.GetCheckout() == nil {
		return nil
	}
	current, err := find(r, "")
	if errors.Is(err, ErrNoCurrent) {
		return nil
	}
	if err != nil || checkoutOf(current).GetHead() == "" {
		return err
	}
	if err := refuseLostCommit(current, header); err != nil {
		return err
	}
	return refuseLostEdits(r, current, revision.snapshot.Files(), header, actor)
}

// refuseLostCommit refuses a checkout that does not follow the current revision's. Only
// the client has the history, so the header says which commit it has compared with.
func refuseLostCommit(current *storev1.Revision, header *suilv1.PushHeader) error {
	head, own := checkoutOf(current).GetHead(), header.GetCheckout()
	if head == header.GetFollows() || head == own.GetHead() {
		return nil
	}
	if own.GetShallow() && !slices.Contains(checkoutOf(current).GetAncestors(), own.GetHead()) {
		return fault.Precondition.Errorf("the push may undo %s: this clone is too shallow to show that it follows the commit %.12s", describe(current), head).
			Hint("run `git fetch --unshallow` and push again, or pass --force to replace that revision")
	}
	if own.GetHead() == "" {
		return fault.Precondition.Errorf("the push may undo %s: Git finds no commit here to compare with its commit %.12s", describe(current), head).
			Hint("push from a checkout in which `git log` works, or pass --force to replace that revision")
	}
	return fault.Precondition.Errorf("the push would undo %s: this checkout lacks its commit %.12s", describe(current), head).
		Hint("pull first, or pass --force to replace that revision")
}

// refuseLostEdits refuses files that differ from what somebody else pushed without committing it, unless they
// have committed to that file since. If it is not known where those edits are, they may be anywhere.
func refuseLostEdits(r store.ContentReader, current *storev1.Revision, files []snapshot.File, header *suilv1.PushHeader, actor string) error {
	pusher, _ := store.SplitActor(current.GetInfo().GetPushedBy())
	if own, _ := store.SplitActor(actor); current.GetInfo().GetCommit() != "" || pusher == own {
		return nil
	}
	theirs, err := readManifest(r, current.GetManifest())
	if err != nil || slices.Equal(theirs, files) {
		return err
	}
	lost := "this site differs"
	if edited := current.GetCheckout().GetEdited(); len(edited) > 0 {
		i := slices.IndexFunc(edited, func(path string) bool {
			return !slices.Contains(header.GetCommittedSince(), path) && !slices.Equal(filesAt(theirs, path), filesAt(files, path))
		})
		if i < 0 {
			return nil
		}
		lost = fmt.Sprintf("%.200q differs here", edited[i])
	}
	return fault.Precondition.Errorf("the push may undo %s: it has edits that were not committed, and %s", describe(current), lost).
		Hint("have them commit those, and pull; or pass --force to replace that revision")
}

// filesAt returns the file at a path, or those under it.
func filesAt(files []snapshot.File, path string) (found []snapshot.File) {
	for _, f := range files {
		if rest, ok := strings.CutPrefix(f.Path, path); ok && (rest == "" || rest[0] == '/') {
			found = append(found, f)
		}
	}
	return found
}

func describe(current *storev1.Revision) string {
	info := current.GetInfo()
	return fmt.Sprintf("the current revision %.12s, which %s pushed at %s", info.GetId(), cmp.Or(info.GetPushedBy(), info.GetCreatedBy()),
		cmp.Or(info.GetPushedAt(), info.GetCreatedAt()).AsTime().Format(time.RFC3339))
}

// checkoutOf returns the checkout that a revision was last pushed from, or nil. Of a push
// that described none, as in format 1, only the commit is known.
func checkoutOf(record *storev1.Revision) *suilv1.Checkout {
	if commit := record.GetInfo().GetCommit(); record.GetCheckout() == nil && snapshot.IsCommitID(commit) {
		return &suilv1.Checkout{Head: commit}
	}
	return record.GetCheckout()
}
