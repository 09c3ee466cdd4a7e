package store

import (
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// TokenReader reads the credentials of callers, and of the server itself.
type TokenReader interface {
	Token(name string) (*storev1.Token, error)
	// TokenByHash returns the token whose secret has that hash.
	TokenByHash(hash string) (*storev1.Token, error)
	// Tokens lists tokens by name.
	Tokens(Page[string]) ([]*storev1.Token, error)
	// Authority returns the certificate authority that servers share, encrypted.
	Authority() ([]byte, error)
}

// TokenTx also writes them.
type TokenTx interface {
	TokenReader
	PutToken(*storev1.Token) error
	PutAuthority(sealed []byte) error
}

// AuditReader reads who changed what on the server.
type AuditReader interface {
	// AuditEntries lists entries, newest first.
	AuditEntries(Page[string]) ([]*suilv1.AuditEntry, error)
}

// AuditTx also writes that.
type AuditTx interface {
	AuditReader
	PutAuditEntry(*suilv1.AuditEntry) error
}

// Audit records, in the transaction that makes a change, who made it.
func Audit(tx AuditTx, actor string, action suilv1.AuditAction, subject string) error {
	return tx.PutAuditEntry(&suilv1.AuditEntry{
		Id: ledgerrow.NewID(), Time: timestamppb.Now(), Actor: actor, Action: action, Subject: subject,
	})
}
