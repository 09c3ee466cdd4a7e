package site

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

const hostKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIEJCQkJCQkJCQkJCQkJCQkJCQkJCQkJCQkJCQkJCQkJC"

// fleet is a site in which every web node asks for something, as vars.found.
func fleet(asks string) files {
	return files{
		"os/debian": "vars: {os: 1}",
		"roles/web": "modules: [nginx]\nvars:\n  found: " + asks,
		"nodes/w1":  "role: web\nlabels: {zone: a}\nvars: {ip: [10.0.0.1, 'fd00::1']}",
		"nodes/w2":  "role: web\nlabels: {zone: b}\nvars: {ip: 10.0.0.2}\nnginx: {port: 82}",
		"nodes/db":  "labels: {zone: a}\nvars: {ip: 10.0.0.3/24, size: {disk: 1}}",
		"nodes/new": "",
	}
}

func fleetFacts() FactsMap {
	return FactsMap{
		"w1": {Hostname: "web-1", SshHostKeys: []string{hostKey}, Network: &suilv1.Network{
			Ipv4: "10.1.0.1", Interfaces: []*suilv1.NetworkInterface{{Name: "eth0.5", Addresses: []string{"10.1.0.1/8", "fd00:0::1/64"}}},
		}},
		"w2": {Hostname: "web-2", SshHostKeys: []string{hostKey}, Network: &suilv1.Network{Ipv4: "10.1.0.2"}},
	}
}

func TestLookup(t *testing.T) {
	for asks, want := range map[string]string{
		"!LOOKUP {field: vars.ip}":                                                          "[10.0.0.3/24, 10.0.0.1, fd00::1, 10.0.0.2]",
		"[first, !LOOKUP {field: name, role: web}, last]":                                   "[first, w1, w2, last]",
		"!LOOKUP {field: name, nodes: ['w*2', db]}":                                         "[db, w2]",
		"!LOOKUP {field: name, module: packages}":                                           "[w1, w2]",
		"!LOOKUP {field: name, labels: {zone: a}}":                                          "[db, w1]",
		"!LOOKUP {field: name, same: zone, self: exclude}":                                  "[db]",
		"!LOOKUP {field: vars.ip, self: exclude}":                                           "[10.0.0.3/24, 10.0.0.2]",
		"!LOOKUP {field: vars.ip, self: only, ip: v6, one: true}":                           "fd00::1",
		"!LOOKUP {field: vars.ip, ip: v4}":                                                  "[10.0.0.3/24, 10.0.0.1, 10.0.0.2]",
		"!LOOKUP {field: nginx.port, format: '{node}/{role} { {value} }'}":                  "[w1/web { 80 }, w2/web { 82 }]",
		"!LOOKUP {field: vars.size, one: yes}":                                              "{disk: 1}",
		"!LOOKUP {field: {host: name, ip: vars.ip}, ip: v4}":                                "[{host: db, ip: 10.0.0.3/24}, {host: w1, ip: [10.0.0.1]}, {host: w2, ip: 10.0.0.2}]",
		"!LOOKUP {field: vars.os, optional: true}":                                          "[]",
		"!LOOKUP {field: vars.found, optional: true}":                                       "[]",
		"!LOOKUP {field: vars.none, optional: true, one: true}":                             "~",
		"!LOOKUP {field: facts.network.ipv4, format: '{value}:80'}":                         "[10.1.0.1:80, 10.1.0.2:80]",
		"!LOOKUP {field: facts.network.interfaces.eth0.5.addresses, ip: v6}":                "[fd00::1/64]",
		"!LOOKUP {field: {host: facts.hostname, keys: facts.ssh_host_keys}, self: exclude}": "[{host: web-2, keys: [" + hostKey + "]}]",
	} {
		if got := flow(config(t, load(t, fleet(asks)).Resolver(fleetFacts()), "w1", debian12()).At("vars.found")); got != want {
			t.Errorf("%s\n got %s\nwant %s", asks, got, want)
		}
	}
}

func TestNodesThatShareALookupGetTheirOwnAnswers(t *testing.T) {
	r := load(t, fleet("{near: !LOOKUP {field: name, same: zone}, me: [!LOOKUP {field: name, self: only}]}")).Resolver(nil)
	equal(t, flow(config(t, r, "w1", nil).At("vars.found")), "{near: [db, w1], me: [w1]}")
	equal(t, flow(config(t, r, "w2", nil).At("vars.found")), "{near: [w2], me: [w2]}")
}

func TestLookupMistakes(t *testing.T) {
	for asks, want := range map[string]string{
		"{field: vars.pi}":                    "3:10: !LOOKUP found nothing: no matching node has vars.pi",
		"{field: name, same: shelf}":          `3:10: !LOOKUP found nothing: the node that asks has no label "shelf"`,
		"{field: name, labels: {zone: c}}":    "3:10: !LOOKUP found nothing: no node matches",
		"{field: name, role: web, one: true}": "3:10: !LOOKUP wants one value, but found 2\n  hint: the first two are from w1 and w2",
		"{role: web}":                         `3:10: !LOOKUP needs a "field"`,
		"{field: name, roles: web}":           "3:32: !LOOKUP: unknown key \"roles\"\n  hint: did you mean \"role\"?",
		"{field: name, role: db}":             `3:38: !LOOKUP.role: unknown role "db"`,
		"{field: var.ip}":                     `3:26: !LOOKUP.field: no node has "var"`,
		"{field: facts.kernel}":               `3:26: !LOOKUP.field: a lookup cannot read the fact "kernel"`,
		"{field: name, format: '{ip}'}":       "3:40: !LOOKUP.format: unknown placeholder {ip}",
		"{field: {a: name}, format: x}":       "3:45: !LOOKUP.format: a record cannot be formatted",
		"{field: facts.hostname}":             "3:10: warning: !LOOKUP lacks the facts of nodes never seen",
	} {
		reports(t, fleet("!LOOKUP "+asks), "data/roles/web.yaml:"+want)
	}
	reports(t, files{"nodes/a": "deployment: {ssh_host: !LOOKUP {field: facts.hostname, self: only, one: true, optional: true}}"},
		"data/nodes/a.yaml:1:24: deployment cannot look up facts", "data/nodes/a.yaml:1:24: warning")
}

func TestABrokenNodeDoesNotMakeLookupsOfItFailToo(t *testing.T) {
	reports(t, fleet("!LOOKUP {field: vars.size}").with(files{"nodes/db": "vars: ["}), "data/nodes/db.yaml:1:8: invalid YAML")
}

func TestALookupMergesLikeAnyList(t *testing.T) {
	r := load(t, fleet("!LOOKUP {field: name}").with(files{
		"nodes/w1": "role: web\nvars: {found: [extra]}", "nodes/w2": "role: web\nvars: {found: !delete [!LOOKUP {field: name, role: web}]}",
	})).Resolver(nil)
	equal(t, flow(config(t, r, "w1", nil).At("vars.found")), "[db, new, w1, w2, extra]")
	equal(t, flow(config(t, r, "w2", nil).At("vars.found")), "[db, new]")
}

func TestAFailedLookupCountsOnlyWhereItIsNotOverridden(t *testing.T) {
	s := load(t, fleet("!LOOKUP {field: vars.none}").with(files{
		"nodes/w1": "role: web\nvars: {found: !replace [x]}", "nodes/w2": "role: web\nvars: {found: [x]}",
	}))
	r := s.Resolver(nil)
	equal(t, flow(config(t, r, "w1", nil).At("vars.found")), "[x]")
	if _, err := r.Resolve(must(s.Node("w2")), nil); err == nil {
		t.Error("appending to a failed lookup hid its failure")
	}
}

func TestASecretFoundStaysASecret(t *testing.T) {
	key, _, err := secret.GenerateKey()
	keys := must(secret.LoadKeys(must(key, err), ""))
	password := secret.Format(must(secret.Encrypt([]byte("hunter2"), keys.Recipients())))
	s := load(t, fleet("!LOOKUP {field: vars.pw, format: 'app:{value}@{node}', one: true}").with(files{"nodes/db": "vars: {pw: " + password + "}"}))
	equal(t, must(config(t, s.Resolver(nil), "w1", nil).At("vars.found").Reveal(keys)), "app:hunter2@db")
}

func TestWhatALyingNodeSaysStaysOutOfOthersConfig(t *testing.T) {
	facts := fleetFacts()
	facts["w2"] = &suilv1.Facts{
		Hostname:    "x\n10.0.0.9 db",
		SshHostKeys: []string{hostKey + "\n@cert-authority * " + hostKey, "@cert-authority " + hostKey, hostKey + " comment"},
		Network:     &suilv1.Network{Ipv4: "0.0.0.0/0", Ipv6: "fe80::1%x accept"},
	}
	s := load(t, fleet("[!LOOKUP {field: facts.hostname, nodes: w2, optional: true}, !LOOKUP {field: facts.ssh_host_keys, nodes: w2, optional: true}, !LOOKUP {field: facts.network, nodes: w2}]"))
	c := must(s.Resolver(facts).Resolve(must(s.Node("w1")), nil))
	equal(t, flow(c.Data.At("vars.found")), "[{interfaces: []}]")
	equal(t, strings.Count(c.Warnings.Error(), "that w2 reported"), 4)
}

func TestOneFactOfANodeNeverSeenHasAStandInOnlyOffline(t *testing.T) {
	s := load(t, fleet("!LOOKUP {field: {ip: facts.network.ipv4, keys: facts.ssh_host_keys}, nodes: db, one: true}"))
	if _, err := s.Resolver(nil).Resolve(must(s.Node("w1")), nil); err == nil || !strings.Contains(fault.Text(err), "needs the facts of db") {
		t.Errorf("in a run: %v", err)
	}
	c := must(s.OfflineResolver(nil).Resolve(must(s.Node("w1")), nil))
	if found := c.Data.At("vars.found"); flow(found.Get("ip")) != "192.0.2.1" || found.At("keys.0") == nil || c.Warnings == nil {
		t.Errorf("offline: %s, with warnings %v", flow(found), c.Warnings)
	}
}

func bigFleet(size int) files {
	f := files{
		"modules/ssh": "ssh: {hosts: [first]}",
		"roles/web":   "modules: [ssh]\nssh: {hosts: !LOOKUP {field: facts.hostname}}",
	}
	for i := range size {
		f[fmt.Sprint("nodes/n", i)] = "role: web\nssh: {port: 22}\nvars: {all: !LOOKUP {field: facts.hostname}}"
	}
	return f
}

type countedFacts struct{ atomic.Int64 }

func (c *countedFacts) Facts(node string) *suilv1.Facts {
	c.Add(1)
	return &suilv1.Facts{Hostname: node}
}

func TestAFleetSharesTheWorkOfALookup(t *testing.T) {
	const size = 100
	s, facts := load(t, bigFleet(size)), &countedFacts{}
	r := s.Resolver(facts)
	lists := make([]*yamltree.Value, size)
	var group sync.WaitGroup
	for i, n := range s.Nodes() {
		group.Go(func() { lists[i] = must(r.Resolve(n, nil)).Data.At("ssh.hosts") })
	}
	group.Wait()
	equal(t, facts.Load(), size)
	for _, list := range lists {
		if list != lists[0] || len(list.Items) != size+1 {
			t.Fatalf("a node has its own list, of %d items", len(list.Items))
		}
	}
}

func BenchmarkFleetWideLookup(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			snap := bigFleet(size).snapshot()
			for b.Loop() {
				s := must(Load(snap, testModules()))
				r := s.Resolver(&countedFacts{})
				for _, n := range s.Nodes() {
					must(r.Resolve(n, debian12()))
				}
			}
		})
	}
}
