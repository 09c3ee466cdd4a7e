package token

import (
	"errors"
	"math"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
)

// SuspendAll is for a restored store, which cannot know what was revoked or signed out since.
// It ends every sign-in, and revokes every token in a way that [Reinstate] can undo.
func SuspendAll(tx Tx) error {
	records, err := active(tx)
	for _, record := range records {
		token := record.GetInfo()
		token.RevokedAt, token.RevokedBy, token.Suspended = timestamppb.Now(), serverStart, true
		record.SignIns = nil
		err = errors.Join(err, tx.PutToken(record), store.Audit(tx, serverStart, suilv1.AuditAction_AUDIT_ACTION_TOKEN_SUSPENDED, auditSubject(token)))
	}
	return err
}

// CountSuspended returns how many tokens wait to be reinstated or revoked.
func CountSuspended(r store.TokenReader) (count int, _ error) {
	all, err := r.Tokens(store.Page[string]{Limit: math.MaxInt})
	for _, record := range all {
		if record.GetInfo().GetSuspended() {
			count++
		}
	}
	return count, err
}

// Reinstate makes a suspended token valid again, on behalf of an actor.
func Reinstate(tx Tx, actor, name string) (*suilv1.Token, error) {
	record, err := find(tx, name)
	token := record.GetInfo()
	switch {
	case err != nil:
		return nil, err
	case token.GetRevokedAt() == nil:
		return nil, fault.Precondition.Errorf("the token %q is not suspended", name).
			Hint("if a newer token has taken its name, as after a restore for admin, the older one stays revoked")
	case !token.GetSuspended():
		return nil, fault.Precondition.Errorf("the token %q was revoked, and only a suspended one can be reinstated", name).
			Hint("make a new one with `suilctl token create`")
	}
	token.RevokedAt, token.RevokedBy, token.Suspended = nil, "", false
	return token, errors.Join(
		tx.PutToken(record),
		store.AuditDetail(tx, actor, suilv1.AuditAction_AUDIT_ACTION_TOKEN_REINSTATED, auditSubject(token), Rights(token)),
	)
}
