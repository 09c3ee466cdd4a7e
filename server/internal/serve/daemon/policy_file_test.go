package daemon_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/testpg"
	"suil.dev/suil/server/internal/serve"
	"suil.dev/suil/server/internal/serve/daemon"
)

// withPolicy gives the server a policy file of its own, for its next start.
func (b *fixture) withPolicy(text string) *fixture {
	b.config.Policy = filepath.Join(b.TempDir(), "policy.yaml")
	b.check(os.WriteFile(b.config.Policy, []byte(text), 0o600))
	return b
}

func (b *fixture) reload(policy string) error {
	b.check(os.WriteFile(b.config.Policy, []byte(policy), 0o600))
	return b.daemon.ReloadPolicy(b.Context())
}

func (b *fixture) read(path string) string {
	return string(must(os.ReadFile(filepath.Join(b.site, path)))(b))
}

func (b *fixture) wantEnvironments(want ...string) {
	b.Helper()
	var got []string
	for _, env := range must(suilv1.NewPolicyServiceClient(b.conn).ListEnvironments(b.ctx, &suilv1.ListEnvironmentsRequest{}))(b).GetEnvironments() {
		got = append(got, env.GetEnvironment().GetName())
	}
	if !slices.Equal(got, want) {
		b.Errorf("the environments are %v, want %v", got, want)
	}
}

// wantPolicyChanges checks the audit trail, oldest first.
func (b *fixture) wantPolicyChanges(want ...string) {
	b.Helper()
	var got []string
	req := &suilv1.ListAuditEntriesRequest{Actions: []suilv1.AuditAction{suilv1.AuditAction_AUDIT_ACTION_POLICY_CHANGED}}
	for _, entry := range slices.Backward(must(b.ListAuditEntries(b.ctx, req))(b).GetEntries()) {
		got = append(got, fmt.Sprintf("%s %s", entry.GetActor(), entry.GetDetail()))
	}
	if !slices.Equal(got, want) {
		b.Errorf("the policy's changes are %q, want %q", got, want)
	}
}

func TestOnlyAGoodFileReplacesThePolicy(t *testing.T) {
	b := newFixture(t, 0).withPolicy(twoEnvironments).start()
	for text, want := range map[string]string{
		"": "policy.yaml:1",
		twoEnvironments + "  qa: {lables: {env: qa}}\n": "policy.yaml:4",
	} {
		if err := b.reload(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want an error at %s", text, err, want)
		}
	}
	if _, err := daemon.Listen(t.Context(), b.config); err == nil || !strings.Contains(err.Error(), "policy.yaml:") {
		t.Errorf("a start with a bad file gave %v", err)
	}
	b.check(os.Remove(b.config.Policy))
	if err := b.daemon.ReloadPolicy(t.Context()); err == nil {
		t.Error("a missing file was accepted")
	}
	b.wantEnvironments("staging", "production")

	b.check(b.reload("\uFEFF# The same rules.\r\n" + strings.ReplaceAll(twoEnvironments, "\n", "\r\n")))
	b.check(b.reload("environments:\n  production: {labels: {env: live}}\n  qa: {labels: {env: qa}}\n"))
	b.wantEnvironments("production", "qa")

	b.config.Policy = ""
	b.restart()
	b.wantEnvironments("production", "qa")
	b.withPolicy(twoEnvironments).restart() // A server with a store of its own cannot have missed a change.
	b.check(b.reload("environments: {}\n"))
	b.wantEnvironments()
	b.wantPolicyChanges(
		"event:server-start added staging, added production",
		"event:reload changed production, added qa, removed staging",
		"event:server-start added staging, changed production, removed qa",
		"event:reload removed staging, removed production")
}

func TestServersThatShareAStoreEnforceOnePolicy(t *testing.T) {
	first := newFixture(t, 0).withPolicy(twoEnvironments)
	first.config.Store = testpg.Start(t).Database(t)
	second := first.start().elsewhere(serve.StoreKeyFile, daemon.AdminTokenFile)
	second.config.Policy = ""
	second.start().wantEnvironments("staging", "production")

	first.withPolicy(threeEnvironments).restart()
	second.wantEnvironments("staging", "production", "gone")
	for _, stale := range []string{twoEnvironments, "environments: {}\n", twoEnvironments} {
		second.withPolicy(stale).restart()
		second.wantEnvironments("staging", "production", "gone")
	}

	second.check(second.daemon.ReloadPolicy(t.Context()))
	first.wantEnvironments("staging", "production")
	first.wantPolicyChanges("event:server-start added staging, added production", "event:server-start added gone", "event:reload removed gone")
}
