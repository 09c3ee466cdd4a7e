package inventory

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSavedOutputNeverPutsAVaultsValuesInTheClear(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{
		"password":            "open sesame\n",
		"wrong":               "no\n",
		"ansible.cfg":         "[defaults]\nhash_behaviour = merge\n",
		"inv/hosts":           "[db]\nd1\nd2\n[web]\nw1 token=plain\n",
		"inv/more":            "[web]\nw1 pin=hush-3\n",
		"inv/group_vars/db/a": "m: {a: 1}\n",
		"inv/group_vars/db/b": "token: !unsafe hush-1\nm: {p: hush-2}\nflags: {yes: hush-4}\n",
	})
	run(t, dir, "ansible-vault", "encrypt", "--vault-password-file=password", "inv/more", "inv/group_vars/db/b")
	list := []string{"-i", "inv", "--list", "--vault-password-file=password"}
	writeFiles(t, dir, map[string]string{
		"out.json":      run(t, dir, program, list...),
		"saved/out.yml": run(t, dir, program, append(list, "--yaml", "--export")...),
	})
	t.Chdir(dir)
	db := `{"token": "secret:hush-1", "m": {"a": 1, "p": "secret:hush-2"}, "flags": {"true": "secret:hush-4"}}`
	for _, inventory := range []string{"out.json", "saved", "inv"} {
		im, keys := newImport(t, inventory)
		if inventory != "inv" {
			if _, err := im.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "in the clear") || len(readFiles(t, im.Site)) != 1 {
				t.Errorf("%s without a password: error = %v", inventory, err)
			}
		}
		im.PasswordFiles = []string{"password"}
		result, err := im.Run(t.Context())
		check(t, err)
		if all := strings.Join(slices.AppendSeq(result.Notes, maps.Values(readFiles(t, im.Site))), "\n"); strings.Contains(all, "hush-") {
			t.Errorf("%s: a secret is in the clear:\n%s", inventory, all)
		}
		wantJSON(t, resolved(t, im.Site, keys, sectionVars), `{"d1": `+db+`, "d2": `+db+`, "w1": {"token": "plain", "pin": "secret:hush-3"}}`)
	}
	writeFiles(t, dir, map[string]string{"composed.json": `{"db": {"hosts": ["d1"]}, "_meta": {"hostvars": {"d1": {"url": "pg://hush-1@db", "token": "older"}}}}`})
	im, keys := newImport(t, "composed.json")
	im.PasswordFiles = []string{"password"}
	_, err := im.Run(t.Context())
	check(t, err)
	wantJSON(t, resolved(t, im.Site, keys, sectionVars), `{"d1": {"url": "secret:pg://hush-1@db", "token": "secret:older"}}`)

	im, _ = newImport(t, "out.json")
	im.PasswordFiles = []string{"wrong"}
	if _, err := im.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "does not open") {
		t.Errorf("with a wrong password: error = %v", err)
	}
}

func TestSavedOutputWhoseVaultIsElsewhereIsRefusedUntilThatIsNamed(t *testing.T) {
	far := writeFiles(t, t.TempDir(), map[string]string{"password": "open sesame\n", "plain/hosts": "a\n",
		"repo/ansible.cfg": "", "repo/group_vars/all": "top: hush-2\n", "repo/inv/hosts": "a\n", "repo/inv/group_vars/all": "token: hush-1\n"})
	run(t, far, "ansible-vault", "encrypt", "--vault-password-file=password", "repo/group_vars/all", "repo/inv/group_vars/all")
	im, keys := newImport(t, saved(t, `{"_meta": {"hostvars": {"a": {"token": "hush-1", "top": "hush-2", "port": 80}}}}`))
	im.PasswordFiles = []string{filepath.Join(far, "password")}
	for want, others := range map[string][]string{
		"there may be one elsewhere": nil,
		"there is no vault file at":  {filepath.Join(far, "plain")},
		"no such file":               {filepath.Join(far, "inv/typo")},
	} {
		im.OtherVaults = others
		if _, err := im.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) || len(readFiles(t, im.Site)) != 1 {
			t.Errorf("with %q: error = %v", others, err)
		}
	}
	im.OtherVaults = []string{filepath.Join(far, "repo/inv/hosts")}
	_, err := im.Run(t.Context())
	check(t, err)
	wantJSON(t, resolved(t, im.Site, keys, sectionVars), `{"a": {"token": "secret:hush-1", "top": "secret:hush-2", "port": 80}}`)
}

func TestVaultsAreFoundWhereAnsibleKeepsThem(t *testing.T) {
	want := []string{"configured/host_vars/a", "named/hosts", "project/ansible/inventories/eu/group_vars/all/deep/vault", "project/hosts"}
	files := map[string]string{"project/ansible.cfg": "[defaults]\r\ninventory = x, ../configured/hosts\r\n", "project/site/plain": "a"}
	for _, name := range append([]string{"elsewhere/group_vars/all", "project/roles/r/vault"}, want...) {
		files[name] = vaultHeader
	}
	dir := writeFiles(t, t.TempDir(), files) + string(os.PathSeparator)
	t.Setenv("ANSIBLE_INVENTORY", dir+"named")
	var got []string
	for _, vault := range vaultsNear(filepath.Join(dir, "project/site")) {
		if name, own := strings.CutPrefix(vault, dir); own {
			got = append(got, name)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPrintedYAMLIsToldFromAnInventory(t *testing.T) {
	const printed = "all:\n  children:\n    db:\n      hosts:\n        d1:\n          p: x\n        d2: {}\n"
	for _, c := range []struct {
		text                    string
		printsEmptyGroups, want bool
	}{
		{printed + "    ungrouped: {}\n", true, true},
		{"# Monday\n" + printed + "    ungrouped: {}\n", true, true},
		{printed, true, false},
		{printed, false, true},
		{"# Mine\n" + printed, false, false},
		{printed + "        d3:\n", false, false},
		{printed + "        d3: {p: y}\n", false, false},
		{"[db]\nd1\n", false, false},
		{"", false, false},
	} {
		if got := looksPrinted("hosts", []byte(c.text), func() bool { return c.printsEmptyGroups }); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestANumberThatIsNotFiniteBecomesTextAndIsReported(t *testing.T) {
	im, keys := newImport(t, saved(t, `{"_meta": {"hostvars": {"a": {"x": Infinity, "y": {"z": [NaN, -Infinity]}, "NaN": "\" NaN \\"}}}}`))
	result, err := im.Run(t.Context())
	check(t, err)
	wantJSON(t, resolved(t, im.Site, keys, sectionVars), `{"a": {"x": ".inf", "y": {"z": [".nan", "-.inf"]}, "NaN": "\" NaN \\"}}`)
	wantNotes(t, result, "list.json", "x (a): it is not a finite number", "y.z (a): it is not a finite number")
}

func TestAnOverriddenConnectionVariableIsReportedAndNeverUsed(t *testing.T) {
	im, keys := newImport(t, saved(t, `{"_meta": {"hostvars": {"a": {
		"ansible_host": "old", "ansible_ssh_host": "{{ ip }}", "ansible_user": "ann", "ansible_ssh_user": "ann", "ansible_port": 2, "ansible_ssh_port": null,
		"ansible_ssh_extra_args": "-J j1", "ansible_ssh_common_args": "-J j2", "ansible_ssh_args": ""}}}}`))
	result, err := im.Run(t.Context())
	check(t, err)
	wantJSON(t, resolved(t, im.Site, keys, sectionDeployment), `{"a": {"ssh_user": "ann", "ssh_port": 2, "ssh_proxy_jump": "j2"}}`)
	wantNotes(t, result, "ansible_host (a): it is left out: ansible_ssh_host overrides it",
		"ansible_ssh_extra_args (a): it is left out: ansible_ssh_common_args overrides it", "ansible_ssh_host (a)", "list.json")
}
