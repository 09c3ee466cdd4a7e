package rollout

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/audit"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/rollout/environment"
	"suil.dev/suil/server/internal/store"
)

// approvalReader is the part of a transaction that tells whether approvals hold.
type approvalReader interface {
	store.RunReader
	store.TokenReader
}

// maxRemark bounds a judgement's comment, and an override's reason.
const maxRemark = 500

func checkRemark(what, text string) error {
	if text != "" && (len(text) > maxRemark || strings.TrimSpace(text) == "" || strings.ContainsFunc(text, unicode.IsControl)) {
		return fault.Invalid.Errorf("%s must be one line of text, of up to %d bytes", what, maxRemark)
	}
	return nil
}

// Approve approves a plan that somebody else has made, and returns it.
func (e *Engine) Approve(ctx context.Context, caller policy.Caller, plan, comment string) (*suilv1.Run, error) {
	return e.judge(ctx, plan, &suilv1.Judgement{Actor: caller.Actor, Person: caller.Person, Scope: caller.Scope, Comment: comment})
}

// Reject keeps a plan from being applied, and returns it.
func (e *Engine) Reject(ctx context.Context, caller policy.Caller, plan, comment string) (*suilv1.Run, error) {
	return e.judge(ctx, plan, &suilv1.Judgement{Actor: caller.Actor, Person: caller.Person, Scope: caller.Scope, Comment: comment, Rejected: true})
}

func (e *Engine) judge(ctx context.Context, name string, j *suilv1.Judgement) (judged *suilv1.Run, _ error) {
	if name == "latest" {
		return nil, fault.Invalid.Errorf("name the plan by its id, since the latest may not be the one that you have read").Hint("`suilctl approvals` lists them")
	}
	if err := checkRemark("the comment", j.GetComment()); err != nil {
		return nil, err
	}
	id, nodes, err := e.touchedByPlan(ctx, name)
	if err != nil {
		return nil, err
	}
	j.Time = timestamppb.Now()
	err = e.store.Update(ctx, func(tx store.Tx) error {
		plan, err := tx.Run(id)
		if err != nil {
			return err
		}
		p, err := tx.Policy()
		if err != nil {
			return err
		}
		members, err := environment.Of(tx, p, nodes...)
		if err := cmp.Or(err, environment.Within(j.GetScope(), members)); err != nil {
			return err
		}
		if err := addJudgement(tx, plan, environment.Union(p, members), j); err != nil {
			return err
		}
		judged, err = history.Describe(tx, plan)
		return err
	})
	return judged, err
}

// touchedByPlan returns the id of a finished plan, and the nodes that its apply may change.
func (e *Engine) touchedByPlan(ctx context.Context, name string) (id string, _ []machine.Node, _ error) {
	var o spec
	err := e.store.View(ctx, func(r store.Reader) (err error) {
		if o.record, err = history.Find(r, name); err != nil {
			return err
		}
		id = o.record.GetInfo().GetId()
		nodes, err := history.Nodes(r, id)
		o.nodes = names(nodes)
		return cmp.Or(err, checkFinishedPlan(o.record.GetInfo()))
	})
	if err != nil {
		return "", nil, err
	}
	rev, err := e.library.Open(ctx, o.record.GetInfo().GetRevision())
	if err != nil {
		return "", nil, err
	}
	s, err := rev.Site()
	if err != nil {
		return "", nil, err
	}
	nodes, err := o.selectNodes(s)
	return id, touched(o.record, s, nodes...), err
}

func addJudgement(tx Tx, plan *storev1.Run, in policy.Environments, j *suilv1.Judgement) error {
	info := plan.GetInfo()
	id, author := info.GetId(), plan.GetPerson()
	if author == "" { // It is the schedule's, or from an older format.
		author, _ = store.SplitActor(info.GetTriggeredBy())
	}
	if err := review(tx, info, in); err != nil {
		return err
	}
	if info.GetApproval() == nil {
		return fault.Precondition.Errorf("plan %s needs no approval", id)
	}
	tooLate := checkUnused(plan)
	if j.GetRejected() {
		tooLate = checkUnfinished(tx, info)
	}
	if err := cmp.Or(tooLate, policy.CheckLive(info, time.Now())); err != nil {
		return err
	}
	action := suilv1.AuditAction_AUDIT_ACTION_PLAN_APPROVED
	switch {
	case j.GetRejected():
		action = suilv1.AuditAction_AUDIT_ACTION_PLAN_REJECTED
	case j.GetPerson() == author || j.GetActor() == info.GetTriggeredBy():
		return fault.Denied.Errorf("plan %s is your own, so somebody else must approve it", id)
	case slices.ContainsFunc(info.GetApproval().GetJudgements(), func(other *suilv1.Judgement) bool { return other.GetActor() == j.GetActor() }):
		return nil
	}
	info.Approval.Judgements, info.Approval.Requested = append(info.Approval.Judgements, j), true
	info.Approval = in.Approval(info)
	return errors.Join(tx.PutRun(plan), tx.SetWaiting(id, !j.GetRejected()), audit.Run(tx, j.GetActor(), action, id, j.GetComment()))
}

// review brings a plan's approval up to the rules of its environments, and to the tokens that have been revoked.
func review(r store.TokenReader, plan *suilv1.Run, in policy.Environments) error {
	err := markRevoked(r, plan.GetApproval().GetJudgements())
	plan.Approval = in.Approval(plan)
	return err
}

// markRevoked marks each approval or rejection whose token was revoked after it was given.
// An approval still counts if its token has only expired.
func markRevoked(r store.TokenReader, judgements []*suilv1.Judgement) error {
	for _, j := range judgements {
		token, err := tokenOf(r, j.GetActor())
		if err != nil {
			return err
		}
		j.Revoked = token.GetRevokedAt() != nil && !token.GetRevokedAt().AsTime().Before(j.GetTime().AsTime())
	}
	return nil
}

// tokenOf returns an actor's token. It is nil for the user of an embedded server.
func tokenOf(r store.TokenReader, actor string) (*suilv1.Token, error) {
	base, _ := store.SplitActor(actor)
	last, err := store.Optional(r.Token(strings.TrimPrefix(base, "user:")))
	if last == nil || last.GetInfo().GetActor() == actor {
		return last.GetInfo(), err
	}
	all, err := r.Tokens(store.Page[string]{Limit: math.MaxInt})
	if i := slices.IndexFunc(all, func(t *storev1.Token) bool { return t.GetInfo().GetActor() == actor }); i >= 0 {
		return all[i].GetInfo(), nil
	}
	return nil, err
}

// checkUnfinished refuses a plan that has been carried out to its end, so that its approval allows nothing more.
func checkUnfinished(r store.RunReader, plan *suilv1.Run) error {
	for id := plan.GetApproval().GetAppliedBy(); id != ""; {
		apply, err := store.Optional(r.Run(id))
		if err != nil {
			return err
		}
		if apply.GetInfo().GetState() == suilv1.RunState_RUN_STATE_SUCCEEDED {
			return fault.Precondition.Errorf("plan %s has been applied already, by run %s", plan.GetId(), id).Hint("`suilctl rollback ENV` undoes an apply")
		}
		id = apply.GetResumedBy()
	}
	return nil
}

// approvalsNow returns the approvals of an apply that is under way as they stand now, or the rejection that has ended them.
func approvalsNow(r approvalReader, record *storev1.Run) (approvals []*suilv1.Judgement, rejection, _ error) {
	if len(record.GetApprovals()) == 0 {
		return nil, nil, nil
	}
	for _, j := range record.GetApprovals() {
		approvals = append(approvals, proto.CloneOf(j)) // The run's jobs share the record.
	}
	plan, err := store.Optional(r.BriefRun(record.GetInfo().GetPlanId()))
	return approvals, policy.CheckRejected(plan.GetInfo()), cmp.Or(err, markRevoked(r, approvals))
}

func checkUnused(plan *storev1.Run) error {
	if plan.GetApproved() {
		return fault.Precondition.Errorf("plan %s has been applied already, and an approval is good for one apply", plan.GetInfo().GetId()).
			Hint("make a new plan, or resume that apply")
	}
	return nil
}
