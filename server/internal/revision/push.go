package revision

import (
	"context"
	"errors"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// Push stores an uploaded snapshot, and returns its problems. A draft is stored whatever they
// are. Any other push becomes current, or is refused for its errors or for being stale.
// The header may be nil.
func (l *Library) Push(ctx context.Context, upload *snapshot.Snapshot, header *suilv1.PushHeader, actor string) ([]*suilv1.Problem, error) {
	if l.options.Live && !header.GetDraft() {
		return nil, fault.Precondition.Errorf("without a server, the site folder is always current").Hint("name a suild with --server")
	}
	// The upload goes when the call ends, so it is not cached.
	content, err := l.newContent(upload.Files(), upload, l.options.Builtin)
	if err != nil {
		return nil, err
	}
	revision := &Revision{ID: upload.ID(), Commit: upload.Commit(), Confined: true, content: content}
	if !header.GetDraft() {
		return l.promote(ctx, revision, header, actor, store.MarkCurrent)
	}
	problems, err := l.validateAll(ctx, revision)
	if err != nil {
		return nil, err
	}
	return problems.Problems(), l.Save(ctx, revision, actor, func(tx store.Tx) error {
		return errors.Join(recordPush(tx, revision, header, actor), auditPush(tx, actor, suilv1.AuditAction_AUDIT_ACTION_DRAFT_PUSHED, revision))
	})
}

func auditPush(tx store.AuditTx, actor string, action suilv1.AuditAction, revision *Revision) error {
	var detail string
	if revision.Commit != "" {
		detail = "commit " + revision.Commit
	}
	return store.AuditDetail(tx, actor, action, revision.ID, detail)
}

// validateAll compiles every node, with its last known facts.
func (l *Library) validateAll(ctx context.Context, revision *Revision) (*problem.List, error) {
	known, err := store.Get(ctx, l.options.Store, store.Reader.AllFacts)
	if err != nil {
		return nil, err
	}
	problems, _, err := revision.Validate(ctx, nil, known, nil)
	return problems, err
}

// promote gives a revision the marks, if every node compiles. It returns the warnings.
func (l *Library) promote(ctx context.Context, revision *Revision, header *suilv1.PushHeader, actor string, marks ...store.Mark) ([]*suilv1.Problem, error) {
	if err := l.options.Store.View(ctx, func(r store.Reader) error { return refuseStale(r, revision, header, actor) }); err != nil {
		return nil, err
	}
	problems, err := l.validateAll(ctx, revision)
	if err != nil {
		return nil, err
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	err = l.Save(ctx, revision, actor, func(tx store.Tx) error {
		if err := refuseStale(tx, revision, header, actor); err != nil { // Another push may have overtaken this one.
			return err
		}
		if err := recordPush(tx, revision, header, actor); err != nil {
			return err
		}
		for _, mark := range marks {
			if err := tx.MarkRevision(mark, revision.ID); err != nil {
				return err
			}
		}
		if l.options.OnCurrent != nil {
			if err := l.options.OnCurrent(tx, revision.ID, revision.withKeys().Site()); err != nil {
				return err
			}
		}
		return auditPush(tx, actor, suilv1.AuditAction_AUDIT_ACTION_REVISION_MADE_CURRENT, revision)
	})
	if err != nil {
		return nil, err
	}
	l.options.Log.InfoContext(ctx, "revision made current", "revision", revision.ID, "actor", actor)
	return problems.Problems(), nil
}

// recordPush records a push of a stored revision, which takes the push's commit. A draft
// leaves the current revision as it is.
func recordPush(tx store.RevisionTx, revision *Revision, header *suilv1.PushHeader, actor string) error {
	push := &suilv1.Push{
		Id: ledgerrow.NewID(), Revision: revision.ID, Commit: revision.Commit, Actor: actor, Time: timestamppb.Now(),
		Draft: header.GetDraft(), Forced: header.GetForce(),
	}
	if err := tx.PutPush(push); err != nil {
		return err
	}
	if current, err := store.Optional(tx.MarkedRevision(store.MarkCurrent)); err != nil || push.GetDraft() && current == revision.ID {
		return err
	}
	record, err := tx.Revision(revision.ID)
	if err != nil {
		return err
	}
	record.Info.Commit, record.Info.PushedBy, record.Info.PushedAt = push.GetCommit(), actor, push.GetTime()
	record.Checkout = header.GetCheckout()
	return tx.PutRevision(record)
}

// Checkout returns the Git checkout that a stored revision was last pushed from, or nil.
func (l *Library) Checkout(ctx context.Context, id string) (*suilv1.Checkout, error) {
	if l.options.Live {
		return nil, nil
	}
	record, err := store.Get(ctx, l.options.Store, func(r store.Reader) (*storev1.Revision, error) { return r.Revision(id) })
	return checkoutOf(record), err
}
