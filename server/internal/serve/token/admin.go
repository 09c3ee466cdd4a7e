package token

import (
	"context"
	"math"
	"slices"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
)

// EnsureAdmin is ReplaceAdmin if no admin's token is live, as on a first start or
// after the last was revoked.
func EnsureAdmin(ctx context.Context, s store.Store, keep func(secret string) error) error {
	return s.Update(ctx, func(tx store.Tx) error {
		tokens, err := tx.Tokens(store.Page[string]{Limit: math.MaxInt})
		if err != nil || slices.ContainsFunc(tokens, isLiveAdmin) {
			return err
		}
		return ReplaceAdmin(tx, "event:server-start", keep)
	})
}

// ReplaceAdmin makes the token "admin" anew. It gives the secret to keep before it
// stores the token, so that a crash between the two locks nobody out.
func ReplaceAdmin(tx store.Tx, actor string, keep func(secret string) error) error {
	const name = "admin"
	secret := NewSecret()
	if err := keep(secret); err != nil {
		return err
	}
	if _, err := Revoke(tx, actor, name); err != nil && fault.CodeOf(err) != fault.NotFound {
		return err
	}
	_, err := Create(tx, actor, &suilv1.CreateTokenRequest{Name: name, Role: suilv1.AccessRole_ACCESS_ROLE_ADMIN}, secret)
	return err
}

func isLiveAdmin(token *storev1.Token) bool {
	return token.GetInfo().GetRole() == suilv1.AccessRole_ACCESS_ROLE_ADMIN && live(token.GetInfo(), time.Now()) == nil
}
