package inventory

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/authoring/secretfile"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

type tester interface {
	Helper()
	Fatal(args ...any)
	Errorf(format string, args ...any)
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t tester, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		check(t, createFile(filepath.Join(dir, name), content))
	}
	return dir
}

func readFiles(t tester, dir string) map[string]string {
	t.Helper()
	files := make(map[string]string)
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			files[name] = string(data)
		}
		return err
	}))
	return files
}

// newImport returns an import into a new site, and the keys to its secrets.
func newImport(t *testing.T, inventory string) (Import, *secret.Keys) {
	t.Helper()
	key, recipient, err := secret.GenerateKey()
	check(t, err)
	keys, err := secret.LoadKeys(key, "")
	check(t, err)
	dir := writeFiles(t, t.TempDir(), map[string]string{commonFile: "recipients: [" + recipient + "]"})
	return Import{Inventory: inventory, Site: dir, OtherVaults: []string{NoOtherVaults}, Secrets: secretfile.Secrets{Site: dir}}, keys
}

// resolved returns one key of each node's data as Suil merges it, with "secret:" before each secret.
func resolved(t tester, dir string, keys *secret.Keys, key string) map[string]any {
	t.Helper()
	s, err := site.Load(os.DirFS(dir), nil)
	check(t, err)
	nodes, err := s.Select(new(suilv1.Selector))
	check(t, err)
	all := make(map[string]any)
	for _, n := range nodes {
		config, err := s.Resolver(nil).Resolve(n, &suilv1.OperatingSystem{Family: "debian"})
		check(t, err)
		if all[n.Name] = asJSON(t, config.Data.Get(key), keys); all[n.Name] == nil {
			all[n.Name] = map[string]any{}
		}
	}
	return all
}

func asJSON(t tester, v *yamltree.Value, keys *secret.Keys) any {
	switch {
	case v.Is(yamltree.Secret):
		plaintext, err := v.Reveal(keys)
		check(t, err)
		return "secret:" + plaintext
	case v.Is(yamltree.List):
		items := []any{}
		for _, item := range v.Items {
			items = append(items, asJSON(t, item, keys))
		}
		return items
	case v.Is(yamltree.Map):
		entries := map[string]any{}
		for _, e := range v.Entries {
			entries[e.Key] = asJSON(t, e.Value, keys)
		}
		return entries
	}
	switch typed := v.Guess().GetKind().(type) {
	case *suilv1.Value_BoolValue:
		return typed.BoolValue
	case *suilv1.Value_IntValue:
		return float64(typed.IntValue)
	case *suilv1.Value_FloatValue:
		return typed.FloatValue
	case *suilv1.Value_StringValue:
		return typed.StringValue
	}
	return nil
}

func wantJSON(t tester, got map[string]any, text string) {
	t.Helper()
	var want map[string]any
	check(t, json.Unmarshal([]byte(text), &want))
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}

func wantNotes(t *testing.T, result Result, starts ...string) {
	t.Helper()
	if !slices.EqualFunc(result.Notes, starts, strings.Contains) {
		t.Errorf("the notes are\n%s\nwant %q", strings.Join(result.Notes, "\n"), starts)
	}
}

func saved(t *testing.T, listing string) string {
	t.Helper()
	return filepath.Join(writeFiles(t, t.TempDir(), map[string]string{"list.json": listing}), "list.json")
}

func TestEveryNodeEndsUpWithItsHostsVariables(t *testing.T) {
	value := rapid.SampledFrom([]string{
		`1`, `"1"`, `1.0`, `1e-07`, `true`, `"no"`, `null`, `""`, `"a\nb "`, `"!ENC[YQ==]"`,
		`[]`, `[1]`, `[2, null, {"a": []}]`, `{}`, `{"a": 1}`, `{"b": {"c": null}, "<<": 1}`,
	})
	vars := rapid.MapOf(rapid.SampledFrom([]string{"x", "y", "z.z"}), rapid.Map(value, func(text string) json.RawMessage { return json.RawMessage(text) }))
	hosts, groups := []string{"h1", "h2", "h3", "h4"}, []string{"b", "a", "c"}
	newFolder := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		// Most hosts copy another's variables, so that there is something to share.
		hostvars, usual := make(map[string]map[string]json.RawMessage), vars.Draw(t, "usual")
		for _, host := range hosts {
			hostvars[host] = maps.Clone(usual)
			maps.Copy(hostvars[host], vars.Draw(t, host))
		}
		l := map[string]any{"_meta": map[string]any{"hostvars": hostvars}}
		declared := make(map[string]listedGroup)
		for i, name := range groups {
			l[name] = listedGroup{Hosts: rapid.SliceOf(rapid.SampledFrom(hosts)).Draw(t, name), Children: groups[i+1:][:rapid.IntRange(0, len(groups)-i-1).Draw(t, "children")]}
			text, _ := json.Marshal(map[string]any{name: map[string]any{"vars": vars.Draw(t, "vars")}})
			own, err := parseListing(text)
			check(t, err)
			declared[name] = own.groups[name]
		}
		if rapid.Bool().Draw(t, "saved") {
			declared = nil
		}
		text, _ := json.Marshal(l)
		listed, err := parseListing(text)
		check(t, err)
		f, err := arrange(&source{listed, declared}, translator{notes: new(notes)})
		check(t, err)
		f.share()
		dir := newFolder()
		files, err := writer{site: dir}.render(f.layers())
		check(t, err)
		want, _ := json.Marshal(hostvars)
		wantJSON(t, resolved(t, writeFiles(t, dir, files), nil, sectionVars), string(want))
	})
}

func TestASavedListingsSharedValuesGoToTheirGroups(t *testing.T) {
	im, _ := newImport(t, saved(t, "\ufeff"+`{"all": {"children": ["web", "ungrouped"]}, "ungrouped": {"hosts": ["db"]}, "web": {"hosts": ["w1", "w2", "w3"]},
		"_meta": {"hostvars": {
			"db": {"ntp": "t"}, "w1": {"ntp": "t", "ports": [80], "id": 1}, "w2": {"ntp": "t", "ports": [80]}, "w3": {"ntp": "t", "ports": [81]}}}}`))
	_, err := im.Run(t.Context())
	check(t, err)
	got := readFiles(t, filepath.Join(im.Site, "data"))
	delete(got, "common.yaml")
	if d := cmp.Diff(map[string]string{
		"groups/all.yaml": "vars:\n  ntp: t\n",
		"groups/web.yaml": "vars:\n  ports: [80]\n",
		"nodes/db.yaml":   "groups: [all]\n",
		"nodes/w1.yaml":   "groups: [all, web]\nvars:\n  id: 1\n",
		"nodes/w2.yaml":   "groups: [all, web]\n",
		"nodes/w3.yaml":   "groups: [all, web]\nvars:\n  ports: !replace [81]\n",
	}, got); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}

func TestConnectionVariablesBecomeDeploymentOrAreReported(t *testing.T) {
	im, keys := newImport(t, saved(t, `{"a b": {"hosts": ["../x", "a"]}, "none": {}, "_meta": {"hostvars": {
		"a": {"ansible_host": "old", "ansible_ssh_host": "192.0.2.1", "ansible_port": "2222", "ansible_user": "ann", "ansible_become": "yes",
			"ansible_ssh_private_key_file": "~/.ssh/a", "ansible_become_pass": "hunter2", "ansible_ssh_common_args": "-o ProxyJump=edge -C"},
		"b": {"ansible_connection": "local", "ansible_become": false, "ansible_python_interpreter": "python3", "ansible_password": "hunter2"},
		"c": {"ansible_host": "{{ ip }}", "ansible_port": 0, "ansible_connection": "winrm",
			"url": {"a": "{{ b }}", "c": {"__ansible_unsafe": "{{ d }}"}}, "big": 18446744073709551616}}}}`))
	result, err := im.Run(t.Context())
	check(t, err)
	wantJSON(t, resolved(t, im.Site, keys, sectionDeployment), `{
		"a": {"ssh_host": "192.0.2.1", "ssh_port": 2222, "ssh_user": "ann", "sudo": true, "ssh_key": "~/.ssh/a", "sudo_password": "secret:hunter2", "ssh_proxy_jump": "edge"},
		"b": {"transport": "local", "sudo": false}, "c": {}}`)
	wantJSON(t, resolved(t, im.Site, keys, sectionVars), `{"a": {}, "b": {}, "c": {"url": {"a": "{{ b }}", "c": "{{ d }}"}, "big": "18446744073709551616"}}`)
	wantNotes(t, result, "ansible_connection (c)", "ansible_host (a): it is left out: ansible_ssh_host overrides it", "ansible_host (c)", "ansible_password (b)", "ansible_port (c)", "ansible_python_interpreter (b)",
		"ansible_ssh_common_args (a)", "big (c)", `group "a b"`, "group none", `host "../x"`, "list.json: a saved listing", "url.a (c)")
}

func TestARefusedImportWritesNothing(t *testing.T) {
	for want, listing := range map[string]string{
		"already has data/nodes/b.yml": `{"web": {"hosts": ["a", "b"]}, "_meta": {}}`,
		"has no host":                  `{"all": {"children": ["ungrouped"]}, "_meta": {"hostvars": {}}}`,
		"line 2 is not valid JSON":     "{\"_meta\": {\n\"hostvars",
		"among its own children":       `{"g": {"hosts": ["a"], "children": ["g"]}, "_meta": {}}`,
	} {
		im, _ := newImport(t, saved(t, listing))
		before := readFiles(t, writeFiles(t, im.Site, map[string]string{"data/nodes/b.yml": "# mine"}))
		if _, err := im.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
		if d := cmp.Diff(before, readFiles(t, im.Site)); d != "" {
			t.Errorf("the site changed:\n%s", d)
		}
	}
}

// run runs one of Ansible's programs.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip("Ansible is not installed")
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	check(t, err)
	return string(out)
}

func TestVarsComeOutAsAnsibleResolvesThem(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(), map[string]string{
		"hosts": "solo n=1\n[web]\nw[1:3]\n[db]\nw3\nd1 tags=\"['own']\"\n[early]\nw1\nw2\n[early:vars]\nansible_group_priority=5\n" +
			"[eu:children]\nweb\ndb\nearly\n[web:vars]\nfrom=inventory\nflag=True\n",
		"group_vars/all.yml":      "from: all\nlimits: {open: 1, procs: 2}\ntags: [all]\nmode: 0644\nenabled: yes\nsince: 2020-01-02\nempty:\n",
		"group_vars/eu/a.yml":     "limits: {open: 3}\nzone: eu\n",
		"group_vars/web.yml":      "port: 80\ntags: [web]\nlimits: {web: {a: 1}}\n",
		"group_vars/db.yml":       "port: 5432\nlimits: {}\ntags: []\nzone:\n",
		"group_vars/early.yml":    "port: 1.50\n",
		"host_vars/w2/nested.yml": "limits: {web: {b: 2}}\nport: '80'\n",
	})
	var listed struct {
		Meta struct{ Hostvars json.RawMessage } `json:"_meta"`
	}
	check(t, json.Unmarshal([]byte(run(t, dir, program, "-i", "hosts", "--list")), &listed))
	im, keys := newImport(t, filepath.Join(dir, "hosts"))
	result, err := im.Run(t.Context())
	check(t, err)
	wantNotes(t, result)
	wantJSON(t, resolved(t, im.Site, keys, sectionVars), string(listed.Meta.Hostvars))
	files := readFiles(t, im.Site)
	if got, want := files["data/nodes/w1.yaml"], "groups: [all, eu, web, early]\nvars:\n  from: all\n"; got != want {
		t.Errorf("w1 has %q, want %q", got, want)
	}
	if got := files["data/groups/web.yaml"]; !strings.Contains(got, "port: 80\n  tags: !replace [web]\n") {
		t.Errorf("web has %q", got)
	}
}

func TestWhatWasInAVaultIsEncryptedOrLeftOut(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{
		"password":                           "open sesame\r\n",
		"ansible.cfg":                        "[defaults]\nvault_password_file = password\nlog_path = ansible.log\n",
		"inventory/hosts":                    "[db]\nd1\nd2\n[web]\nw1\n",
		"inventory/group_vars/all.yml":       "token: plain\n",
		"inventory/group_vars/db/vault.yml":  "db: {password: hush-1, pin: 1234}\nansible_become_password: hush-2\nansible_user: hush-3\n",
		"inventory/host_vars/d2/default.yml": "db: none\n",
		"group_vars/web":                     "key: hush-4\n",
	})
	run(t, dir, "ansible-vault", "encrypt", "inventory/group_vars/db/vault.yml", "group_vars/web")
	writeFiles(t, dir, map[string]string{"inventory/host_vars/w1.yml": run(t, dir, "ansible-vault", "encrypt_string", "--name", "token", "hush-5")})
	t.Chdir(dir)

	imported := func(passwordFiles ...string) (Result, map[string]any) {
		im, keys := newImport(t, "inventory")
		im.PasswordFiles = passwordFiles
		result, err := im.Run(t.Context())
		check(t, err)
		files := readFiles(t, im.Site)
		all := strings.Join(slices.Concat(slices.Collect(maps.Values(files)), result.Notes, []string{readFiles(t, dir)["ansible.log"]}), "\n")
		if strings.Contains(all, "hush-") || strings.Contains(all, "ANSIBLE_VAULT") {
			t.Errorf("a secret is in the clear:\n%s", all)
		}
		if got := files["data/groups/db.yaml"]; len(passwordFiles) > 0 && !strings.HasPrefix(got, "deployment:\n  sudo_password: !ENC[") {
			t.Errorf("db has %q", got)
		}
		return result, resolved(t, im.Site, keys, sectionVars)
	}
	result, vars := imported("password")
	wantNotes(t, result, "ansible_user (d1, d2): it is left out", "db (d1): it was a number")
	wantJSON(t, vars, `{"d1": {"token": "plain", "db": {"password": "secret:hush-1", "pin": "secret:1234"}}, "d2": {"token": "plain", "db": "none"},
		"w1": {"token": "secret:hush-5", "key": "secret:hush-4"}}`)

	result, vars = imported()
	wantNotes(t, result, "group_vars/web: it is a vault", "db/vault.yml: it is a vault", "token (w1): it is in a vault")
	wantJSON(t, vars, `{"d1": {"token": "plain"}, "d2": {"token": "plain", "db": "none"}, "w1": {}}`)
}

func TestAnInventoryThatOnlyPartlyParsesIsRefused(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(), map[string]string{"good": "a\n", "bad": "[web\nb\n"})
	if !strings.Contains(run(t, dir, program, "-i", ".", "--list"), `"a"`) {
		t.Fatal("Ansible does not list the rest")
	}
	im, _ := newImport(t, dir)
	if _, err := im.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "Failed to parse "+filepath.Join(dir, "bad")) {
		t.Errorf("error = %v", err)
	}
}
