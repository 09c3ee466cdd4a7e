package test

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

func TestLookupsOfFactsAreRightAfterOneApply(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 3)
	site := l.Site(t, map[string]string{
		"data/modules/ssh.yaml":   `ssh: {known_hosts: !LOOKUP {field: facts.ssh_host_keys, self: exclude, format: "{node} {value}"}}`,
		"data/roles/web.yaml":     "modules: [ssh]",
		"data/roles/monitor.yaml": "modules: [ssh, watch]\nvars: {web: !LOOKUP {field: {name: name, host: facts.hostname}, role: web}}",
		"data/nodes/h1.yaml":      "role: web",
		"data/nodes/h2.yaml":      "role: web",
		"data/nodes/h3.yaml":      "role: monitor",

		"modules/watch/module.yaml": "description: Lists the web servers.",
		"modules/watch/main.star": `
def resources(config, node):
    file("/etc/watched", content = ",".join([web.name + "=" + web.host for web in node.vars.web]))
`,
	})
	site.Suilctl(t, "validate").Want(t, 0)
	site.Suilctl(t, "apply", "--yes").Want(t, 0)

	for _, h := range l.Hosts {
		known := h.ReadFile(t, "/etc/ssh/ssh_known_hosts2")
		for _, other := range l.Hosts {
			if knows := strings.Contains(known, other.Name+" "+other.HostKey); knows != (other != h) {
				t.Errorf("%s knows the key of %s: %t", h.Name, other.Name, knows)
			}
		}
	}
	want := "h1=" + l.Hosts[0].Run(t, "uname -n") + ",h2=" + l.Hosts[1].Run(t, "uname -n")
	if got := l.Hosts[2].ReadFile(t, "/etc/watched"); got != want {
		t.Errorf("the monitor watches %q, want %q", got, want)
	}
	site.Suilctl(t, "plan", "--detailed-exitcodes").Want(t, exitUnchanged)
}

func TestASecretShowsNowhereButOnItsNode(t *testing.T) {
	t.Parallel()
	const first, second = "first-Quince-4471", "second-Medlar-9028"
	l := lab.Start(t, 1)
	site := l.Site(t, map[string]string{
		"modules/leak/module.yaml": "config: {type: object, properties: {password: {type: string}}}",
		"modules/leak/main.star": `
def resources(config, node):
    forms = [config.password, config.password.upper(), b64encode(config.password)]
    written = file("/etc/leak", content = "\n".join(forms))
    command("find", run = "cat /etc/lea?; touch /run/found", creates = "/run/found")
    command("print", run = "cat /etc/leak; exit 3", on_refresh = True, subscribe = written)
`,
	})
	site.Suilctl(t, "secret", "keygen").Want(t, 0)
	forms := func(password string) []string {
		return []string{password, strings.ToUpper(password), base64.StdEncoding.EncodeToString([]byte(password))}
	}

	seen := map[string]string{} // all that Suil printed or wrote, by its origin
	run := func(code int, args ...string) {
		t.Helper()
		result := site.Suilctl(t, args...).Want(t, code)
		seen[strings.Join(args, " ")] += result.Stdout + result.Stderr
	}
	// The second round has the first secret on the old side of its diff.
	for _, password := range []string{first, second} {
		encrypt := site.Command(t, "suilctl", "secret", "encrypt")
		encrypt.Stdin = strings.NewReader(password)
		value, err := encrypt.Output()
		if err != nil {
			t.Fatal(err)
		}
		site.Write(t, "data/nodes/h1.yaml", "modules: [leak]\nleak:\n  password: "+string(value))
		run(0, "config", "h1")
		run(0, "catalog", "h1")
		run(0, "explain", "h1", "leak.password")
		run(0, "plan")
		run(1, "apply", "--yes", "--json")
		run(0, "runs", "show", "latest", "h1")
		run(0, "runs", "export", "latest", "export-"+password[:3])
		if got := l.Hosts[0].ReadFile(t, "/etc/leak"); got != strings.Join(forms(password), "\n") {
			t.Fatalf("the node has %q", got)
		}
	}
	if !strings.Contains(seen["apply --yes --json"], "(secret)") {
		t.Error("the command's output was not shown at all, so nothing tested its scrubbing")
	}
	if err := filepath.WalkDir(site.Dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		seen[path] = string(data)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for origin, text := range seen {
		for _, form := range append(forms(first), forms(second)...) {
			if strings.Contains(text, form) {
				t.Errorf("%s shows %q", origin, form)
			}
		}
	}
}
