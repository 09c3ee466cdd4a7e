package daemon_test

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/testkit/testpg"
	"suil.dev/suil/server/internal/serve"
	"suil.dev/suil/server/internal/serve/ca"
	"suil.dev/suil/server/internal/serve/daemon"
)

// elsewhere returns a fixture with the same nodes and a new state folder, which
// has copies of the files named. Its server is not started, and has no site folder.
func (b *fixture) elsewhere(files ...string) *fixture {
	other := &fixture{T: b.T, config: b.config, site: b.site, homes: b.homes}
	other.config.Site, other.config.State = "", b.TempDir()
	for _, name := range files {
		b.check(os.WriteFile(filepath.Join(other.config.State, name), b.stateFile(name), 0o600))
	}
	return other
}

func (b *fixture) stateFile(name string) []byte {
	return must(os.ReadFile(filepath.Join(b.config.State, name)))(b)
}

func TestServersShareRunsTokensAndTheirCA(t *testing.T) {
	first := newFixture(t, 3)
	postgres := testpg.Start(t)
	first.config.Store, first.config.Capacity, first.config.Site = postgres.Database(t), 1, ""
	must(first.start().push(false))(t)

	if _, err := daemon.Listen(t.Context(), first.elsewhere().config); err == nil || !strings.Contains(fault.Text(err), "copy store.key") {
		t.Errorf("without the store's key, a server got %v", err)
	}
	second := first.elsewhere(serve.StoreKeyFile, daemon.AdminTokenFile).start()
	if string(first.stateFile(ca.CertificateFile)) != string(second.stateFile(ca.CertificateFile)) {
		t.Error("the servers have different CAs")
	}

	// Each server has room for one node, so two at work are on different servers.
	releases := []func(){first.hold("n1"), first.hold("n2")}
	id := first.begin(&suilv1.StartRunRequest{Mode: apply, Rollout: &suilv1.Rollout{Waves: []*suilv1.Amount{count(2)}}})
	first.awaitWork("n1")
	first.awaitWork("n2")
	first.stop()
	for _, release := range releases {
		release()
	}
	first.wait()
	second.want(second.watch(id), "succeeded: n1 changed, n2 changed, n3 changed")
	second.wantMotd("first", "first", "first")

	dump := postgres.Dump(t, first.config.Store)
	for _, secret := range []string{"PRIVATE KEY", "AGE-SECRET-KEY", first.adminSecret()} {
		if strings.Contains(dump, secret) || strings.Contains(dump, hex.EncodeToString([]byte(secret))) {
			t.Errorf("the database holds %q", secret)
		}
	}
	if !strings.Contains(dump, hex.EncodeToString([]byte("age-encryption.org"))) {
		t.Error("the dump does not show stored values in hex, so the search proves nothing")
	}
}

func TestALostStoreKeyIsReplacedOnlyOnRequest(t *testing.T) {
	first := newFixture(t, 1)
	first.config.Store = testpg.Start(t).Database(t)
	first.config.Site = ""
	must(first.start().push(false))(t)
	first.stop()
	first.wait()
	if err := first.config.ResetStoreKey(t.Context()); err == nil {
		t.Error("a key that is not lost was reset")
	}

	second := first.elsewhere(daemon.AdminTokenFile)
	second.check(second.config.ResetStoreKey(t.Context()))
	second.start().want(second.run(&suilv1.StartRunRequest{Mode: apply}), "succeeded: n1 changed")
	if _, err := daemon.Listen(t.Context(), first.config); err == nil || !strings.Contains(fault.Text(err), "another key") {
		t.Errorf("with the replaced key, a server got %v", err)
	}
}

func TestAccountsSeeNothingOfEachOther(t *testing.T) {
	ours := newFixture(t, 1)
	ours.config.Store, ours.config.Account = testpg.Start(t).Database(t), "ours"
	applied := ours.start().run(&suilv1.StartRunRequest{Mode: apply, IdempotencyKey: "k"})
	ours.want(applied, "succeeded: n1 changed")

	theirs := ours.elsewhere()
	theirs.config.Account = "theirs"
	_, err := theirs.start().ListRuns(ours.ctx, &suilv1.ListRunsRequest{})
	theirs.wantCode(err, codes.Unauthenticated, "")
	_, err = theirs.GetRun(theirs.ctx, &suilv1.GetRunRequest{RunId: applied.GetId()})
	theirs.wantCode(err, codes.NotFound, "")
	_, err = theirs.GetRevision(theirs.ctx, &suilv1.GetRevisionRequest{Revision: applied.GetRevision()})
	theirs.wantCode(err, codes.NotFound, "")
	_, err = theirs.GetFacts(theirs.ctx, &suilv1.GetFactsRequest{Node: "n1"})
	theirs.wantCode(err, codes.NotFound, "")

	must(theirs.push(false))(t)
	if node := must(theirs.ListNodes(theirs.ctx, &suilv1.ListNodesRequest{}))(t).GetNodes()[0]; node.GetLastRun() != nil || node.GetOs() != nil {
		t.Errorf("their node of the same name is %v", node)
	}
	theirs.want(theirs.run(&suilv1.StartRunRequest{Mode: plan, IdempotencyKey: "k"}), "succeeded: n1 unchanged")
	if runs := must(ours.ListRuns(ours.ctx, &suilv1.ListRunsRequest{}))(t).GetRuns(); len(runs) != 1 {
		t.Errorf("our runs are %v", runs)
	}
}

// history is what the API says of a server's past.
func (b *fixture) history() string {
	b.Helper()
	runs := must(b.ListRuns(b.ctx, &suilv1.ListRunsRequest{}))(b)
	told := []fmt.Stringer{
		runs,
		must(b.ListRevisions(b.ctx, &suilv1.ListRevisionsRequest{}))(b),
		must(b.ListNodes(b.ctx, &suilv1.ListNodesRequest{}))(b),
		must(b.GetFacts(b.ctx, &suilv1.GetFactsRequest{Node: "n1"}))(b),
	}
	// A restore replaces the admin's token, and says so in the audit trail.
	for _, entry := range must(b.ListAuditEntries(b.ctx, &suilv1.ListAuditEntriesRequest{}))(b).GetEntries() {
		if entry.GetActor() != "event:server-start" {
			told = append(told, entry)
		}
	}
	for _, run := range runs.GetRuns() {
		told = append(told,
			must(b.ListRunNodes(b.ctx, &suilv1.ListRunNodesRequest{RunId: run.GetId()}))(b),
			must(b.GetReport(b.ctx, &suilv1.GetReportRequest{RunId: run.GetId(), Node: "n1"}))(b),
			must(b.GetRunCatalog(b.ctx, &suilv1.GetRunCatalogRequest{RunId: run.GetId(), Node: "n1"}))(b))
		for _, event := range b.watch(run.GetId()).events {
			told = append(told, event)
		}
	}
	return fmt.Sprintf("%s\n%s", b.stateFile(ca.CertificateFile), told)
}

func TestStateSurvivesBackupRestoreAndMigration(t *testing.T) {
	b := newFixture(t, 2)
	b.config.State = filepath.Join(b.config.State, strings.Repeat("deep/", 25)) // too long for a socket's address
	b.write("files/large", strings.Repeat("0123456789", 700_000))
	b.touch("n2", "broken")
	b.start().want(b.run(&suilv1.StartRunRequest{Mode: apply}), "failed: n1 changed, n2 apply")
	b.run(&suilv1.StartRunRequest{Mode: plan})
	want := b.history()

	backup := filepath.Join(t.TempDir(), "backup")
	b.check(daemon.Backup(b.config, backup))
	if err := daemon.Backup(b.config, backup); err == nil {
		t.Error("a backup replaced another")
	}
	if err := daemon.Restore(b.config, backup); err == nil {
		t.Error("a restore replaced a state")
	}

	restored := b.elsewhere()
	whole, cut := must(os.ReadFile(backup))(t), filepath.Join(t.TempDir(), "cut")
	b.check(os.WriteFile(cut, whole[:len(whole)-4], 0o600))
	if err := daemon.Restore(restored.config, cut); err == nil || !strings.Contains(fault.Text(err), "not a whole backup") {
		t.Errorf("restoring a cut backup: got %v", err)
	}
	b.check(daemon.Restore(restored.config, backup))
	if got := restored.start().history(); got != want {
		t.Errorf("after a restore the history is\n%s\nwant\n%s", got, want)
	}
	tokens := must(restored.ListTokens(restored.ctx, &suilv1.ListTokensRequest{}))(t)

	restored.config.Store = testpg.Start(t).Database(t)
	if err := daemon.Migrate(t.Context(), restored.config); fault.CodeOf(err) != fault.Unavailable || !strings.Contains(err.Error(), "is held by") {
		t.Errorf("migrating a store that is in use got %v", err)
	}
	restored.stop()
	restored.wait()
	b.check(daemon.Migrate(t.Context(), restored.config))
	if err := daemon.Migrate(t.Context(), restored.config); err == nil || !strings.Contains(fault.Text(err), "already holds") {
		t.Errorf("migrating twice: got %v", err)
	}
	migrated := restored.elsewhere(serve.StoreKeyFile, daemon.AdminTokenFile).start()
	if got := migrated.history(); got != want {
		t.Errorf("after a migration the history is\n%s\nwant\n%s", got, want)
	}
	if got := must(migrated.ListTokens(migrated.ctx, &suilv1.ListTokensRequest{}))(t); !proto.Equal(got, tokens) {
		t.Errorf("after a migration the tokens are %v, want %v", got, tokens)
	}
	b.remove("n2", "broken")
	migrated.want(migrated.run(&suilv1.StartRunRequest{Mode: apply}), "succeeded: n1 unchanged, n2 changed")
}
