package store

import (
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// TokenReader reads the credentials of callers, and of the server itself.
type TokenReader interface {
	// Token returns the last token that was given a name.
	Token(name string) (*storev1.Token, error)
	// TokenByHash returns the token whose secret has that hash.
	TokenByHash(hash string) (*storev1.Token, error)
	// Tokens lists tokens by name, and then by age. The key is a [TokenKey].
	Tokens(Page[string]) ([]*storev1.Token, error)
	// Authority returns the certificate authority that servers share, encrypted.
	Authority() ([]byte, error)
	// KeyProof returns something sealed with the key that servers share, for each to try its own on.
	KeyProof() ([]byte, error)
}

// TokenTx also writes them.
type TokenTx interface {
	TokenReader
	// PutToken replaces the token that has the same [TokenKey].
	PutToken(*storev1.Token) error
	PutAuthority(sealed []byte) error
	DeleteAuthority() error
	PutKeyProof(sealed []byte) error
}

// SplitActor takes apart the actor of a token: "user:ann#2" is the second token
// to act as "user:ann". The first has no number.
func SplitActor(actor string) (base string, number int) {
	base, suffix, _ := strings.Cut(actor, "#")
	if number, err := strconv.Atoi(suffix); err == nil {
		return base, number
	}
	return actor, 1
}

// NextActor returns the actor of the token that takes over the name of one with this actor.
func NextActor(actor string) string {
	base, number := SplitActor(actor)
	return fmt.Sprint(base, "#", number+1)
}

// TokenKey returns what identifies a token, among all that have had its name.
func TokenKey(token *storev1.Token) string {
	info := token.GetInfo()
	if _, number := SplitActor(info.GetActor()); number > 1 {
		return fmt.Sprintf("%s#%010d", info.GetName(), number)
	}
	return info.GetName()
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
	return AuditDetail(tx, actor, action, subject, "")
}

// AuditDetail is like [Audit], with more for people to read, such as a reason.
func AuditDetail(tx AuditTx, actor string, action suilv1.AuditAction, subject, detail string) error {
	return tx.PutAuditEntry(NewAuditEntry(actor, action, subject, detail))
}

// NewAuditEntry returns the entry of something that happens now.
func NewAuditEntry(actor string, action suilv1.AuditAction, subject, detail string) *suilv1.AuditEntry {
	return &suilv1.AuditEntry{Id: ledgerrow.NewID(), Time: timestamppb.Now(), Actor: actor, Action: action, Subject: subject, Detail: detail}
}
