package store

import (
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// Audit records, in the transaction that makes a change, who made it.
func Audit(tx Tx, actor string, action suilv1.AuditAction, subject string) error {
	return tx.PutAuditEntry(&suilv1.AuditEntry{
		Id: ledgerrow.NewID(), Time: timestamppb.Now(), Actor: actor, Action: action, Subject: subject,
	})
}
