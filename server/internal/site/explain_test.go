package site

import (
	"fmt"
	"strings"
	"testing"
)

func TestExplain(t *testing.T) {
	s := load(t, files{
		"modules/nginx": "nginx: {port: 81, from: [module, x], sites: [{name: a, root: /a}, {name: b}], tls: {on: 1}}",
		"roles/web":     "modules: [nginx]\nlabels: {zone: a}\nnginx: {port: ~, from: !replace [role, y], peers: !LOOKUP {field: name}}",
		"nodes/n":       "role: web\nlabels: {zone: b}\nnginx: {from: !delete [y], sites: !merge [{name: a, root: /b}], tls: !delete}",
	})
	// A contribution that shapes the result is starred.
	for key, want := range map[string][]string{
		"nginx.port":         {"modules/nginx/defaults.yaml 80", "* data/modules/nginx.yaml 81", "data/roles/web.yaml ~"},
		"nginx.from":         {"modules/nginx/defaults.yaml [defaults]", "data/modules/nginx.yaml [module, x]", "* data/roles/web.yaml !replace [role, y]", "* data/nodes/n.yaml !delete [y]"},
		"nginx.sites.a.root": {"data/modules/nginx.yaml /a", "* data/nodes/n.yaml !merge /b"},
		"nginx.sites.1.name": {"* data/modules/nginx.yaml b"},
		"nginx.tls.on":       {"data/modules/nginx.yaml 1", "* data/nodes/n.yaml !delete ~"},
		"nginx.peers":        {"* data/roles/web.yaml !LOOKUP [n]"},
		"labels.zone":        {"data/roles/web.yaml a", "* data/nodes/n.yaml b"},
		"nginx.none":         nil,
	} {
		var got []string
		for _, c := range must(s.Resolver(nil).Explain(s.Nodes()[0], nil, key)) {
			line := fmt.Sprintln(map[bool]string{true: "*"}[c.Effective], c.Pos.File, c.Tag, flow(c.Value))
			got = append(got, strings.Join(strings.Fields(line), " "))
		}
		equal(t, got, want)
	}
}
