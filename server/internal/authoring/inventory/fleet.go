package inventory

import (
	"maps"
	"slices"
	"strconv"

	"suil.dev/suil/server/internal/site"
)

// fleet is the nodes and groups that an inventory becomes.
type fleet struct {
	nodes []*node
	// groups are in the order in which each overrides those before it.
	groups []*group
	// declared says that the groups came with their own values.
	declared bool
}

type node struct {
	name string
	// values is all that it must end up with.
	values values
	groups []*group
}

type group struct {
	name    string
	values  values
	members []*node
}

// longestName, in bytes, fits in a file's name.
const longestName = 255 - len(".yaml")

// arrange translates each host and each group.
func arrange(src *source, t translator) (*fleet, error) {
	f, byName := &fleet{declared: src.declared != nil}, make(map[string]*node)
	for _, host := range slices.Sorted(maps.Keys(src.hosts)) {
		if len(host) > longestName || !site.IsNodeName(host) {
			t.notes.add("", "host "+strconv.Quote(host), "it is left out: a node's name has only letters, digits and _ . - :")
			continue
		}
		own, err := t.translate(host, src.hosts[host])
		if err != nil {
			return nil, err
		}
		byName[host] = &node{name: host, values: own}
		f.nodes = append(f.nodes, byName[host])
	}
	ranking, err := src.ranking(src.declared)
	if err != nil {
		return nil, err
	}
	quiet := translator{t.passwords, new(notes)} // What matters of a group's variable has been noted of its hosts.
	for _, r := range ranking {
		g, vars := &group{name: r.name}, maps.Clone(src.declared[r.name].Vars)
		for _, host := range slices.Sorted(maps.Keys(r.hosts)) {
			if n := byName[host]; n != nil {
				g.members = append(g.members, n)
			}
		}
		if len(r.name) > longestName || !site.IsGroupName(r.name) {
			t.notes.add("", "group "+strconv.Quote(r.name), "it is left out, though its hosts keep its values: a group's name has only letters, digits and _ . -")
			continue
		} else if len(g.members) == 0 {
			if !g.implicit() {
				t.notes.add("", "group "+r.name, "it is left out: it has no hosts")
			}
			continue
		}
		delete(vars, priorityVariable)
		if g.values, err = quiet.translate("the group "+r.name, vars); err != nil {
			return nil, err
		}
		for _, n := range g.members {
			n.groups = append(n.groups, g)
		}
		f.groups = append(f.groups, g)
	}
	return f, nil
}

// implicit reports whether Ansible made the group up.
func (g *group) implicit() bool { return g.name == groupAll || g.name == groupUngrouped }
