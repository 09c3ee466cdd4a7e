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
	second.withPolicy(twoEnvironments).start()

	first.withPolicy(threeEnvironments).restart()
	second.restart() // Its file has missed the change.
	second.wantEnvironments("staging", "production", "gone")
	for _, earlier := range []string{twoEnvironments, "environments: {}\n"} {
		third := first.elsewhere(serve.StoreKeyFile, daemon.AdminTokenFile).withPolicy(earlier)
		if _, err := daemon.Listen(t.Context(), third.config); err == nil || !strings.Contains(err.Error(), "a newer one has replaced") {
			t.Errorf("a new server with an earlier policy got %v", err)
		}
	}

	second.check(second.daemon.ReloadPolicy(t.Context()))
	first.wantEnvironments("staging", "production")
	second.withPolicy(threeEnvironments).restart() // Somebody has put it back.
	first.wantPolicyChanges("event:server-start added staging, added production", "event:server-start added gone",
		"event:reload removed gone", "event:server-start added gone")
}

func TestNewLabelsLetNoMachineOutUnlessThePolicyConfirmsIt(t *testing.T) {
	b := newFixture(t, 0).withPolicy(twoEnvironments)
	b.write("data/nodes/db.yaml", "role: bare\nlabels: {env: prod}\n")
	b.write("data/roles/bare.yaml", "modules: []\n")
	b.start()
	must(b.push(false))(t)
	for _, labels := range []string{"{env: production}", "{env: prod, tier: web}", "{env: production}, previous_labels: {env: live}"} {
		err := b.reload(strings.Replace(twoEnvironments, "{env: prod}", labels, 1))
		if err == nil || !strings.Contains(err.Error(), "would take db out of production") {
			t.Errorf("%s gave %v", labels, err)
		}
	}
	b.check(b.reload(strings.Replace(twoEnvironments, "{env: prod}", `{env: production}, previous_labels: {env: "prod"}`, 1)))
	b.wantPolicyChanges("event:server-start added staging, added production", "event:reload changed production")
}

func TestATokensPersonIsThatOfTheTokenItNames(t *testing.T) {
	b := newFixture(t, 0).start()
	create := func(name, person string) (string, error) {
		resp, err := b.CreateToken(b.ctx, &suilv1.CreateTokenRequest{Name: name, Person: person, Role: suilv1.AccessRole_ACCESS_ROLE_OPERATOR})
		return resp.GetToken().GetPerson(), err
	}
	for _, c := range []struct{ name, person, want string }{
		{"ann", "", ""}, {"ann2", "ann", "ann"}, {"ann3", "ann2", "ann"}, {"ann3", "", "ann"}, {"ann3", "ann3", "ann3"},
	} {
		if got := must(create(c.name, c.person))(t); got != c.want {
			t.Errorf("%s with the person %q belongs to %q, want %q", c.name, c.person, got, c.want)
		}
		must(b.RevokeToken(b.ctx, &suilv1.RevokeTokenRequest{Name: c.name}))(t)
	}
	if _, err := create("ann4", "anne"); err == nil || !strings.Contains(err.Error(), `there is no token "anne"`) {
		t.Errorf("an unknown person gave %v", err)
	}
}
