package daemon_test

import (
	"context"
	"testing"

	"google.golang.org/grpc/codes"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func (b *fixture) wantCaller(as context.Context, code codes.Code, text string) {
	b.Helper()
	_, err := b.GetCaller(as, &suilv1.GetCallerRequest{})
	b.wantCode(err, code, text)
}

func (b *fixture) signIn(as context.Context) context.Context {
	b.Helper()
	return b.as(must(b.SignIn(as, &suilv1.SignInRequest{}))(b).GetSecret())
}

func TestNoTokenOfARestoredStoreWorksUntilItIsReinstated(t *testing.T) {
	onBothStores(t, func(b *fixture) {
		const viewer = suilv1.AccessRole_ACCESS_ROLE_VIEWER
		oldAdmin, ann, bob := b.start().ctx, b.token("ann", viewer), b.token("bob", suilv1.AccessRole_ACCESS_ROLE_ADMIN)
		cookie := b.signIn(ann)
		restore := b.backUp()
		must(b.RevokeToken(b.ctx, &suilv1.RevokeTokenRequest{Name: "bob"}))(b)
		b.stop()
		b.wait()
		restore()

		b.start().wantCaller(oldAdmin, codes.Unauthenticated, "was revoked")
		b.wantCaller(ann, codes.Unauthenticated, "suilctl token reinstate ann")
		b.wantCaller(bob, codes.Unauthenticated, "is suspended")

		must(b.ReinstateToken(b.ctx, &suilv1.ReinstateTokenRequest{Name: "ann"}))(b)
		must(b.RevokeToken(b.ctx, &suilv1.RevokeTokenRequest{Name: "bob"}))(b)
		_, err := b.ReinstateToken(b.ctx, &suilv1.ReinstateTokenRequest{Name: "bob"})
		b.wantCode(err, codes.FailedPrecondition, "was revoked")
		b.restart()
		b.wantCaller(ann, codes.OK, "")
		b.wantCaller(bob, codes.Unauthenticated, "was revoked")
		b.wantCaller(cookie, codes.Unauthenticated, "the sign-in has ended")
	})
}
