package daemon_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/testkit/testpg"
	"suil.dev/suil/server/internal/serve"
	"suil.dev/suil/server/internal/serve/daemon"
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

// awaitNewAdmin waits until the server answers to another admin.token than old, and calls with that from then on.
func (b *fixture) awaitNewAdmin(old string) {
	b.Helper()
	b.await("a new admin.token works", func() bool {
		secret := b.adminSecret()
		b.ctx = b.as(secret)
		_, err := b.GetCaller(b.ctx, &suilv1.GetCallerRequest{})
		return secret != old && err == nil
	})
}

func (b *fixture) sql(statements string) {
	b.Helper()
	if out, err := exec.Command("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--command", statements, b.config.Store).CombinedOutput(); err != nil {
		b.Fatalf("psql: %v\n%s", err, out)
	}
}

// snapshot returns a function that puts the store back as it is now, in the same file or table.
func (b *fixture) snapshot() (rollBack func()) {
	if b.config.Store == "" {
		path := filepath.Join(b.config.State, "store.db")
		b.stop()
		b.wait()
		data := must(os.ReadFile(path))(b)
		b.start()
		return func() { b.check(os.WriteFile(path, data, 0o600)) }
	}
	b.sql(`CREATE TABLE snapshot AS TABLE suil_records`)
	return func() { b.sql(`LOCK suil_records; DELETE FROM suil_records; INSERT INTO suil_records TABLE snapshot`) }
}

// moveOn makes the changes that a restore must not undo: it revokes bob's token, and rolls out.
func (b *fixture) moveOn() {
	b.Helper()
	must(b.RevokeToken(b.ctx, &suilv1.RevokeTokenRequest{Name: "bob"}))(b)
	b.setMotd("second")
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply}), "succeeded: n1 changed")
}

// startWithBob starts a server, applies to n1, and returns a token called bob.
func (b *fixture) startWithBob() context.Context {
	b.Helper()
	b.addToCommon(rarely)
	b.start().want(b.run(&suilv1.StartRunRequest{Mode: apply, Targets: only("n1")}), "succeeded: n1 changed")
	return b.token("bob", suilv1.AccessRole_ACCESS_ROLE_ADMIN)
}

func TestARunningServerNoticesThatItsDatabaseWasRestored(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*fixture) (restore func()){
		"from a dump":   (*fixture).backUp,
		"by a rollback": (*fixture).snapshot,
		"by a mark":     func(b *fixture) func() { return func() { b.check(daemon.MarkRestored(b.Context(), b.config)) } },
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t, 1)
			b.config.Store = testpg.Start(t).Database(t)
			bob, ann, admin := b.startWithBob(), b.token("ann", suilv1.AccessRole_ACCESS_ROLE_VIEWER), b.adminSecret()
			restore := prepare(b)
			b.moveOn()
			restore()
			if _, err := b.GetCaller(bob, &suilv1.GetCallerRequest{}); err == nil {
				t.Error("the revoked token worked")
			}

			b.awaitNewAdmin(admin)
			b.wantCaller(ann, codes.Unauthenticated, "is suspended")
			b.wantEnforcement("n1", "restored")
			b.want(b.converge(), "succeeded: n1 unchanged")
			b.wantMotd("second")
		})
	}
}

func TestAServerThatStartsNoticesThatItsStoreWasRolledBack(t *testing.T) {
	onBothStores(t, func(b *fixture) {
		b.check(os.Remove(filepath.Join(b.site, "data/nodes/n2.yaml")))
		bob := b.startWithBob()
		rollBack := b.snapshot()
		b.moveOn()
		b.stop()
		b.wait()
		rollBack()

		b.start().wantCaller(bob, codes.Unauthenticated, "is suspended")
		b.wantEnforcement("n1", "restored")
		b.want(b.converge(), "succeeded: n1 unchanged")
		b.wantMotd("second")
	})
}

func TestServersThatSawOneRollbackSuspendTokensOnce(t *testing.T) {
	first := newFixture(t, 1)
	first.config.Store = testpg.Start(t).Database(t)
	bob := first.startWithBob()
	second := first.elsewhere(serve.StoreKeyFile, daemon.AdminTokenFile).start()
	rollBack := first.snapshot()
	first.moveOn()
	second.stop()
	second.wait()
	admin := first.adminSecret()
	rollBack()

	first.awaitNewAdmin(admin)
	must(first.ReinstateToken(first.ctx, &suilv1.ReinstateTokenRequest{Name: "bob"}))(t)
	second.start().wantCaller(bob, codes.OK, "")
}

func TestLaterChangesDoNotHideARollbackFromTheServerThatSawMore(t *testing.T) {
	late := newFixture(t, 1)
	late.config.Store = testpg.Start(t).Database(t)
	bob := late.startWithBob()
	early := late.elsewhere(serve.StoreKeyFile, daemon.AdminTokenFile)
	rollBack := late.snapshot()
	must(late.RevokeToken(late.ctx, &suilv1.RevokeTokenRequest{Name: "bob"}))(t)
	late.stop()
	late.wait()
	rollBack()

	early.start().token("ann", suilv1.AccessRole_ACCESS_ROLE_VIEWER)
	early.token("cy", suilv1.AccessRole_ACCESS_ROLE_VIEWER)
	late.start().wantCaller(bob, codes.Unauthenticated, "is suspended")
}

func TestARestoreStopsTheRunsThatAreUnderWay(t *testing.T) {
	b := newFixture(t, 2)
	b.config.Store = testpg.Start(t).Database(t)
	release, admin := b.hold("n1"), b.start().adminSecret()
	id := b.begin(&suilv1.StartRunRequest{Mode: apply, Rollout: oneByOne()})
	b.awaitWork("n1")
	b.check(daemon.MarkRestored(b.Context(), b.config))
	release()

	b.awaitNewAdmin(admin)
	b.want(b.watch(id), "interrupted: n1 interrupted; untried n2")
}

func TestAnotherStoreIsNotTakenForOneThatWasRolledBack(t *testing.T) {
	b := newFixture(t, 1)
	database := testpg.Start(t)
	b.config.Store = database.Database(t)
	bob, used := b.start().token("bob", suilv1.AccessRole_ACCESS_ROLE_ADMIN), b.config.Store
	b.config.Store = database.Database(t)
	b.restart()
	for _, name := range []string{"a", "b", "c", "d"} {
		b.token(name, suilv1.AccessRole_ACCESS_ROLE_VIEWER)
	}
	b.config.Store = used
	b.restart()
	b.wantCaller(bob, codes.OK, "")
}

func TestMarkingAFolderWhoseStoreIsInPostgreSQLAsksForItsURL(t *testing.T) {
	b := newFixture(t, 0)
	b.check(os.WriteFile(filepath.Join(b.config.State, daemon.AdminTokenFile), nil, 0o600))
	if err := daemon.MarkRestored(t.Context(), b.config); err == nil || !strings.Contains(fault.Text(err), "add --store") {
		t.Errorf("got %v", err)
	}
}
