package site

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"suil.dev/suil/internal/fault"
)

func script(t *testing.T, body string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "classify")
	if err := os.WriteFile(name, []byte("#!/bin/sh\n"+body), 0o700); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestAClassifierAddsNodes(t *testing.T) {
	t.Setenv("SUIL_AGE_KEY", "private")
	program := script(t, `case $1 in
--list) printf 'own\r\npuppet\n\nlisted\nbare\n' ;;
bare) echo '{}' ;;
own) echo "{role: web, nginx: {port: 81}, vars: {key: '$SUIL_AGE_KEY', by: classifier}}" ;;
puppet) echo '{"classes": {"ssh": null, "nginx": {"port": 82}}, "parameters": {"a": 1}, "environment": "prod"}' ;;
listed) printf -- '---\nclasses: [ssh]\n' ;;
esac`)
	plain := files{"roles/web": "modules: [nginx]", "nodes/own": "vars: {by: file}"}.snapshot()
	snap := must(Classify(t.Context(), plain, program))
	if snap.ID() == plain.ID() {
		t.Error("the answers are no part of the revision")
	}
	r := must(Load(snap, testModules())).Resolver(nil)
	for node, want := range map[string]string{
		"own":    "{role: web, modules: [packages, nginx], vars: {key: , by: file}, packages: ~, nginx: {port: 81, from: [defaults]}}",
		"puppet": "{labels: {environment: prod}, modules: [ssh, packages, nginx], vars: {a: 1}, ssh: ~, packages: ~, nginx: {port: 82, from: [defaults]}}",
		"listed": "{modules: [ssh], ssh: ~}",
	} {
		equal(t, flow(config(t, r, node, nil)), want)
	}
}

func TestAClassifierThatFails(t *testing.T) {
	for body, want := range map[string]string{
		`[ $1 = --list ] && echo '["a"]' || { echo no database >&2; exit 3; }`: ` a: exit status 3: "no database"`,
		`[ $1 != --list ] || echo a`:            " a: it printed nothing about the node\n  hint: if there is nothing to say, print {}",
		`[ $1 = --list ] && echo a || echo ---`: "print {}",
		"echo ../a":                             `"../a" cannot name a node`,
		"yes":                                   "it printed more than 4 MiB",
	} {
		if _, err := Classify(t.Context(), files{}.snapshot(), script(t, body)); err == nil || !strings.HasSuffix(fault.Text(err), want) {
			t.Errorf("%s: %v", body, err)
		}
	}
	stuck := classifier{program: script(t, "sleep 1000 & wait"), timeout: 50 * time.Millisecond}
	if _, err := stuck.classify(t.Context(), files{}.snapshot()); err == nil || !strings.HasSuffix(fault.Text(err), "no answer within 50ms") {
		t.Errorf("stuck: %v", err)
	}
}
