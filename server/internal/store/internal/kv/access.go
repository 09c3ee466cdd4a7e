package kv

import (
	"errors"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	tokens       table = "token"                 // store.TokenKey
	tokensByHash table = "token by hash"         // hash -> store.TokenKey
	auditEntries table = "audit entry"           // id
	authorities  table = "certificate authority" // singleton
	keyProofs    table = "key proof"             // singleton
)

func (t *Tx) Token(name string) (*storev1.Token, error) {
	for _, value := range t.descending(tokens, key(name+"#"), nil) {
		return decode[storev1.Token](value)
	}
	return get[storev1.Token](t, tokens, key(name))
}

func (t *Tx) TokenByHash(hash string) (*storev1.Token, error) {
	return get[storev1.Token](t, tokens, t.peek(tokensByHash, key(hash)))
}

func (t *Tx) Tokens(page store.Page[string]) ([]*storev1.Token, error) {
	return list[storev1.Token](t.ascending(tokens, nil, key{}.after(page.After)), page.Limit)
}

func (t *Tx) PutToken(token *storev1.Token) error {
	k := key(store.TokenKey(token))
	replaced, err := store.Optional(get[storev1.Token](t, tokens, k))
	if err != nil {
		return err
	}
	return errors.Join(
		t.delete(tokensByHash, key(replaced.GetHash())),
		t.putBytes(tokensByHash, key(token.GetHash()), k),
		t.put(tokens, k, token),
	)
}

func (t *Tx) Authority() ([]byte, error) {
	return t.getBytes(authorities, key(singleton))
}

func (t *Tx) PutAuthority(sealed []byte) error {
	return t.putBytes(authorities, key(singleton), sealed)
}

func (t *Tx) DeleteAuthority() error {
	return t.delete(authorities, key(singleton))
}

func (t *Tx) KeyProof() ([]byte, error) {
	return t.getBytes(keyProofs, key(singleton))
}

func (t *Tx) PutKeyProof(sealed []byte) error {
	return t.putBytes(keyProofs, key(singleton), sealed)
}

func (t *Tx) AuditEntry(id string) (*suilv1.AuditEntry, error) {
	return get[suilv1.AuditEntry](t, auditEntries, key(id))
}

func (t *Tx) AuditEntries(page store.Page[string]) ([]*suilv1.AuditEntry, error) {
	return list[suilv1.AuditEntry](t.descending(auditEntries, nil, key{}.after(page.After)), page.Limit)
}

func (t *Tx) PutAuditEntry(entry *suilv1.AuditEntry) error {
	return errors.Join(t.put(auditEntries, key(entry.GetId()), entry), t.move(func(p *storev1.Position) {
		p.Changes, p.AuditEntry = p.GetChanges()+1, entry.GetId()
	}))
}
