package site

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/testing/protocmp"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/site/yamltree"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func yaml(text string) *yamltree.Value { return must(yamltree.Parse("module.yaml", []byte(text))) }

// files are a site's files, by their path in data/ without the extension.
type files map[string]string

func (f files) snapshot() *snapshot.Snapshot {
	all := map[string]string{"data/common.yaml": ""}
	for name, text := range f {
		if !strings.Contains(name, ".") {
			name += ".yaml"
		}
		all["data/"+name] = text
	}
	return must(snapshot.FromMap(all))
}

func (f files) with(more files) files {
	f = maps.Clone(f)
	maps.Copy(f, more)
	return f
}

func testModules() []Module {
	defaults := must(snapshot.FromMap(map[string]string{
		"defaults.yaml": "{port: 80, from: [defaults]}", "os/debian.yml": "from: [own-family]", "os/debian/12.yaml": "from: [own-release]",
	}))
	return []Module{
		{Name: "ssh"},
		{Name: "packages", Schema: yaml("{properties: {install: {$ref: '#/$defs/names'}}, $defs: {names: {type: array}}}")},
		{Name: "base", Requires: yaml("[packages, ssh]").Items},
		{Name: "nginx", Requires: yaml("[packages]").Items, Defaults: must(ReadDefaults(defaults, "modules/nginx"))},
	}
}

func load(tb testing.TB, f files) *Site {
	tb.Helper()
	s, err := Load(f.snapshot(), testModules())
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func debian12() *suilv1.OperatingSystem {
	return &suilv1.OperatingSystem{Family: "debian", Distro: "debian", Release: "12"}
}

func flow(v *yamltree.Value) string {
	var parts []string
	switch {
	case v.IsNull():
		return "~"
	case v.Kind == yamltree.Secret:
		return "secret"
	case v.Kind == yamltree.Scalar:
		return v.Text
	case v.Kind == yamltree.List:
		for _, item := range v.Items {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	for _, e := range v.Entries {
		parts = append(parts, e.Key+": "+flow(e.Value))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func config(t *testing.T, r *Resolver, node string, os *suilv1.OperatingSystem) *yamltree.Value {
	t.Helper()
	c, err := r.Resolve(must(r.site.Node(node)), os)
	if err != nil {
		t.Fatal(err)
	}
	return c.Data
}

func equal[T any](t *testing.T, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Error(diff)
	}
}

// validate returns what a site's check prints, a problem to an item.
func validate(f files) []string {
	var problems problem.List
	s, err := Load(f.snapshot(), testModules())
	problems.Add(err)
	problems.Add(s.Warnings())
	r := s.Resolver(nil)
	for _, n := range s.Nodes() {
		c, err := r.Resolve(n, debian12())
		if problems.Add(err); err == nil {
			problems.Add(c.Warnings)
		}
	}
	var lines []string
	for _, p := range problems.Problems() {
		lines = append(lines, fault.Text(&problem.Error{Problems: []*suilv1.Problem{p}}))
	}
	return lines
}

// reports checks that a site has just the problems that start as given.
func reports(t *testing.T, f files, want ...string) {
	t.Helper()
	got := validate(f)
	for i := range min(len(got), len(want)) {
		if strings.HasPrefix(got[i], want[i]) {
			got[i] = want[i]
		}
	}
	equal(t, got, want)
}

func TestLayersApplyInOrder(t *testing.T) {
	f := files{"roles/web": "modules: nginx\nnginx: {from: [role]}", "nodes/a.yml": "role: web\nnginx: {from: [node], port: 81}"}
	for _, name := range []string{"os/debian", "os/debian/12", "os/debian/13", "os/redhat", "modules/nginx", "modules/packages"} {
		f[name] = fmt.Sprintf("nginx: {from: [%s]}", name)
	}
	r := load(t, f).Resolver(nil)
	equal(t, flow(config(t, r, "a", debian12())), "{role: web, modules: [packages, nginx], packages: ~, nginx: {port: 81, from: "+
		"[defaults, own-family, own-release, os/debian, os/debian/12, modules/packages, modules/nginx, role, node]}}")
	equal(t, flow(config(t, r, "a", nil).At("nginx.from")), "[defaults, modules/packages, modules/nginx, role, node]")
}

func TestAHierarchyOfOnesOwn(t *testing.T) {
	r := load(t, files{
		"common": "hierarchy: [all.yaml, 'zones/{labels.zone}.yaml', 'distros/{distro}-{release}.yml', 'nodes/{node}.yaml']",
		"all":    "vars: {from: [all]}", "zones/1": "vars: {from: [zone]}", "distros/debian-12": "vars: {from: [distro]}",
		"nodes/a": "labels: {zone: 1}\nvars: {from: [node]}", "nodes/b": "",
	}).Resolver(nil)
	equal(t, flow(config(t, r, "a", debian12()).At("vars.from")), "[all, zone, distro, node]")
	equal(t, flow(config(t, r, "b", nil).At("vars.from")), "[all]")
}

func TestANodeCannotPickAnothersData(t *testing.T) {
	r := load(t, files{
		"common":  "hierarchy: ['{labels.env}.yaml', '{distro}.yaml', 'nodes/{node}.yaml']",
		"prod":    "vars: {private: 1}",
		"nodes/a": "labels: {env: prod}\nvars: {private: 2}", "nodes/liar": "",
	}).Resolver(nil)
	for _, distro := range []string{"prod", "nodes/a", "../data/prod", "common", "{labels.env}"} {
		equal(t, flow(config(t, r, "liar", &suilv1.OperatingSystem{Distro: distro})), "{}")
	}
}

func TestModulesFollowWhatTheyRequire(t *testing.T) {
	s := load(t, files{
		"roles/web": "modules: [nginx, base]",
		"nodes/a":   "role: web\nmodules: [ssh, nginx]", "nodes/b": "role: web\nmodules: !delete nginx", "nodes/c": "role: web\nmodules: !replace ssh",
	})
	var got [][]string
	for _, n := range s.Nodes() {
		got = append(got, n.Modules)
	}
	equal(t, got, [][]string{{"packages", "nginx", "ssh", "base"}, {"packages", "ssh", "base"}, {"ssh"}})

	_, err := Load(files{}.snapshot(), []Module{
		{Name: "a", Requires: yaml("[b]").Items}, {Name: "b", Requires: yaml("[c]").Items}, {Name: "c", Requires: yaml("[b]").Items},
	})
	equal(t, fmt.Sprint(err), "module.yaml:1:2: modules require each other in a cycle: b -> c -> b")
}

func TestOneValueMergesAsAListWhereTheSchemaWantsOne(t *testing.T) {
	r := load(t, files{
		"modules/packages": "packages: {install: curl, other: x}",
		"nodes/a":          "modules: packages\npackages: {install: vim, other: y}",
	}).Resolver(nil)
	equal(t, flow(config(t, r, "a", nil).Get("packages")), "{install: [curl, vim], other: y}")
}

func TestDeploymentAndScheduleMergeFromCommonUp(t *testing.T) {
	s := load(t, files{
		"common":    "deployment: {ssh_user: admin, executor_dirs: /opt, sudo: Yes}\nschedule: {mode: audit}",
		"roles/web": "deployment: {timeout: 1m, ssh_proxy_jump: !LOOKUP {field: deployment.ssh_host, nodes: b, one: yes}}",
		"nodes/a":   "role: web\ndeployment: {ssh_port: '2222', sudo: no, executor_dirs: [~]}\nschedule: {interval: 1d}",
		"nodes/b":   "deployment: {ssh_host: 127.0.0.2}\nschedule: !delete",
	})
	a, b := s.Nodes()[0], s.Nodes()[1]
	equal(t, a.Deployment, Deployment{
		Transport: TransportSSH, SSHHost: "a", SSHPort: 2222, SSHUser: "admin", SSHProxyJump: "127.0.0.2",
		Sudo: new(false), ExecutorDirs: []string{"/opt", "~"}, Timeout: time.Minute,
	}, cmpopts.IgnoreUnexported(Deployment{}))
	equal(t, a.Deployment.Pos("ssh_user").String(), "data/common.yaml:1:24")
	equal(t, a.Schedule, &Schedule{Interval: 24 * time.Hour, Splay: 24 * time.Hour, Mode: Audit})
	equal(t, b.Schedule, nil)
}

func TestRollout(t *testing.T) {
	for text, want := range map[string]string{
		"": "waves {percent: 100} max_failures {count: 0} parallel: 50",
		"waves: 1,10%\n  wave_wait: 90\n  order: {role: web}\n  limits: [{labels: {zone: 1}, nodes: 'w*', max: 2}]\n  max_failures: 5%\n  max_unreachable: 0\n  parallel: 7": `
			waves {count: 1} waves {percent: 10} wave_wait {seconds: 90} order {roles: "web"}
			limits {selector {nodes: "w*" labels {key: "zone" value: "1"}} max: 2}
			max_failures {percent: 5} max_unreachable {count: 0} parallel: 7`,
	} {
		var rollout suilv1.Rollout
		if err := prototext.Unmarshal([]byte(want), &rollout); err != nil {
			t.Fatal(err)
		}
		equal(t, load(t, files{"common": "rollout:\n  " + text, "roles/web": ""}).Rollout, &rollout, protocmp.Transform())
	}
}

func TestSelect(t *testing.T) {
	s := load(t, files{
		"roles/web": "labels: {zone: a}", "nodes/web1": "role: web", "nodes/web2": "role: web\nlabels: {zone: b}", "nodes/db": "labels: {zone: a}",
	})
	for _, c := range []struct {
		selector *suilv1.Selector
		want     string
	}{
		{nil, "db web1 web2"},
		{&suilv1.Selector{Nodes: []string{"web2", "w*", "db"}}, "db web1 web2"},
		{&suilv1.Selector{Roles: []string{"web"}, Labels: map[string]string{"zone": "a"}}, "web1"},
		{&suilv1.Selector{Nodes: []string{"db", "wbe1"}}, "no node matches \"wbe1\"\n  hint: did you mean \"web1\"?"},
		{&suilv1.Selector{Roles: []string{"web", "mail"}}, `no node matches role "mail"`},
		{&suilv1.Selector{Labels: map[string]string{"zone": "c"}}, `no node matches label "zone=c"`},
		{&suilv1.Selector{Nodes: []string{"db"}, Roles: []string{"web"}}, "no node matches all of the names, roles, groups and labels given"},
		{&suilv1.Selector{Nodes: []string{"web["}}, `invalid pattern "web["`},
	} {
		nodes, err := s.Select(c.selector)
		var got []string
		for _, n := range nodes {
			got = append(got, n.Name)
		}
		if errors.Is(err, ErrNoMatch) || errors.Is(err, ErrBadSelector) {
			got = append(got, fault.Text(err))
		}
		equal(t, strings.Join(got, " "), c.want)
	}
}
