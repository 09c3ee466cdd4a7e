package token

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
)

// A sign-in is a secret that stands for a token, and can be ended without it. The secret
// names the token, whose record has its hash.

const (
	signInPrefix   = "suil_sign-in_"
	signInLifetime = 12 * time.Hour
	// maxSignIns bounds a token's record, which every call reads. One more ends the oldest.
	maxSignIns = 100
)

// signedInAs returns the name of the token that a secret claims to be a sign-in of.
func signedInAs(secret string) (name string, isSignIn bool) {
	rest, isSignIn := strings.CutPrefix(secret, signInPrefix)
	_, name, _ = strings.Cut(rest, "_")
	return name, isSignIn && namePattern.MatchString(name)
}

// SignIn starts a sign-in of the token with this secret.
func SignIn(tx store.TokenTx, secret string) (*suilv1.SignInResponse, error) {
	if _, ok := signedInAs(secret); ok { // It would otherwise never have to end.
		return nil, fault.Denied.Errorf("a sign-in cannot start another").Hint("use the token itself")
	}
	record, err := check(tx, secret)
	if err != nil {
		return nil, err
	}
	started := &suilv1.SignInResponse{
		Secret:    signInPrefix + strings.ToLower(rand.Text()) + "_" + record.GetInfo().GetName(),
		ExpiresAt: timestamppb.New(time.Now().Add(signInLifetime)),
	}
	if expires := record.GetInfo().GetExpiresAt(); expires != nil && expires.AsTime().Before(started.GetExpiresAt().AsTime()) {
		started.ExpiresAt = expires
	}
	live := append(slices.DeleteFunc(record.GetSignIns(), hasExpired), &storev1.SignIn{Hash: hash(started.GetSecret()), ExpiresAt: started.GetExpiresAt()})
	record.SignIns = live[max(0, len(live)-maxSignIns):]
	return started, tx.PutToken(record)
}

// SignOut ends the sign-in with this secret.
func SignOut(tx store.TokenTx, secret string) error {
	name, ok := signedInAs(secret)
	if !ok {
		return fault.Invalid.Errorf("the call was made with a token, and not with a sign-in").Hint("`suilctl token revoke` ends a token")
	}
	record, err := checkSignIn(tx, name, secret)
	if err != nil {
		return err
	}
	record.SignIns = slices.DeleteFunc(record.GetSignIns(), hasSecret(secret))
	return tx.PutToken(record)
}

// checkSignIn says nothing about the named token until the secret is known to be one of its sign-ins.
func checkSignIn(r store.TokenReader, name, secret string) (*storev1.Token, error) {
	record, err := store.Optional(r.Token(name))
	i := slices.IndexFunc(record.GetSignIns(), hasSecret(secret))
	if err != nil || i < 0 || hasExpired(record.GetSignIns()[i]) {
		return nil, cmp.Or[error](err, fault.Unauthenticated.Errorf("the sign-in has ended").Hint("sign in again"))
	}
	if err := checkActive(record.GetInfo(), time.Now()); err != nil {
		return nil, err
	}
	return record, nil
}

func hasSecret(secret string) func(*storev1.SignIn) bool {
	sum := hash(secret)
	return func(s *storev1.SignIn) bool { return s.GetHash() == sum }
}

func hasExpired(s *storev1.SignIn) bool { return !time.Now().Before(s.GetExpiresAt().AsTime()) }
