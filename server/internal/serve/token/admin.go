package token

import (
	"context"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
)

// EnsureAdmin calls ReplaceAdmin if there is no active admin token, as on a first
// start, after a restore, or after the last one was revoked.
func EnsureAdmin(ctx context.Context, s store.Store, save func(secret string) error) error {
	return s.Update(ctx, func(tx store.Tx) error {
		if admins, err := countAdmins(tx); err != nil || admins > 0 {
			return err
		}
		return ReplaceAdmin(tx, serverStart, save)
	})
}

// ReplaceAdmin makes a new token named "admin". It passes the secret to save before it
// stores the token, so that a crash between the two cannot leave a token that nobody has.
func ReplaceAdmin(tx Tx, actor string, save func(secret string) error) error {
	const name = "admin"
	secret := NewSecret()
	if err := save(secret); err != nil {
		return err
	}
	if _, err := Revoke(tx, actor, &suilv1.RevokeTokenRequest{Name: name, Force: true}); err != nil && fault.CodeOf(err) != fault.NotFound {
		return err
	}
	_, err := Create(tx, actor, &suilv1.CreateTokenRequest{Name: name, Role: suilv1.AccessRole_ACCESS_ROLE_ADMIN}, secret)
	return err
}

func countAdmins(r store.TokenReader) (admins int, _ error) {
	tokens, err := active(r)
	for _, token := range tokens {
		if isActiveAdmin(token) {
			admins++
		}
	}
	return admins, err
}

// isActiveAdmin leaves out a token with a scope, which cannot make others.
func isActiveAdmin(record *storev1.Token) bool {
	token := record.GetInfo()
	return token.GetRole() == suilv1.AccessRole_ACCESS_ROLE_ADMIN && len(token.GetEnvironments()) == 0 && checkActive(token, time.Now()) == nil
}
