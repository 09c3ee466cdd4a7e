package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
)

// The groups that every inventory has.
const (
	groupAll       = "all"
	groupUngrouped = "ungrouped"
)

const priorityVariable = "ansible_group_priority"

// The keys of the objects that stand for what JSON cannot say. The last is not Ansible's: see wrapNonFinite.
const (
	unsafeKey    = "__ansible_unsafe"
	vaultKey     = "__ansible_vault"
	nonFiniteKey = "__suil_non_finite"
)

// variables holds values as encoding/json decodes them, with each number as a json.Number.
type variables map[string]any

// listing is the output of ansible-inventory --list.
type listing struct {
	hosts  map[string]variables
	groups map[string]listedGroup
}

type listedGroup struct {
	Hosts    []string `json:"hosts"`
	Children []string `json:"children"`
	// Vars is there only with --export, and the hosts then have only their own.
	Vars variables `json:"vars"`
}

var stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`)

// wrapNonFinite puts an object in the place of each Infinity and NaN, which Python writes though JSON has neither.
func wrapNonFinite(data []byte) []byte {
	if json.Valid(data) {
		return data
	}
	spellings := map[string]string{"Infinity": ".inf", "-Infinity": "-.inf", "NaN": ".nan"}
	return stringOrNonFinite.ReplaceAllFunc(data, func(token []byte) []byte {
		if spelling, nonFinite := spellings[string(token)]; nonFinite {
			return fmt.Appendf(nil, "{%q: %q}", nonFiniteKey, spelling)
		}
		return token
	})
}

func parseListing(data []byte) (*listing, error) {
	data = wrapNonFinite(data)
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(data, &entries); err != nil {
		if invalid, placed := errors.AsType[*json.SyntaxError](err); placed {
			return nil, fmt.Errorf("line %d is not valid JSON", 1+bytes.Count(data[:invalid.Offset], []byte("\n")))
		}
		return nil, errors.New("it is not a JSON object")
	}
	var meta struct {
		Hosts map[string]variables `json:"hostvars"`
	}
	l := &listing{hosts: make(map[string]variables), groups: map[string]listedGroup{groupAll: {}}}
	for name, entry := range entries {
		decoder := json.NewDecoder(bytes.NewReader(entry))
		decoder.UseNumber()
		var g listedGroup
		var err error
		if name == "_meta" {
			err = decoder.Decode(&meta)
		} else {
			err = decoder.Decode(&g)
			l.groups[name] = g
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not as ansible-inventory --list prints it", name)
		}
		for _, host := range g.Hosts {
			l.hosts[host] = nil // One that has no variables is listed only here.
		}
	}
	maps.Copy(l.hosts, meta.Hosts)
	return l, nil
}

// hasGroupVars reports whether the listing was made with --export.
func (l *listing) hasGroupVars() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l.groups)), func(g listedGroup) bool { return len(g.Vars) > 0 })
}

// ranked is a group with all its hosts, those of its descendants included.
type ranked struct {
	name            string
	depth, priority int
	hosts           map[string]bool
}

// ranking returns the groups in the order in which Ansible lets each override those before it.
// Declared holds the groups' own variables, if they are known.
func (l *listing) ranking(declared map[string]listedGroup) ([]ranked, error) {
	parents := make(map[string][]string)
	for name, g := range l.groups {
		for _, child := range g.Children {
			parents[child] = append(parents[child], name)
		}
	}
	// ancestors holds each group's, with the group itself, and nil for one that is being visited.
	ancestors, byName := make(map[string]map[string]bool), make(map[string]*ranked)
	var visit func(name string) error
	visit = func(name string) error {
		if found, visited := ancestors[name]; visited && found == nil {
			return fmt.Errorf("the group %q is among its own children", name)
		} else if visited {
			return nil
		}
		ancestors[name] = nil
		g, own := &ranked{name: name, priority: 1, hosts: make(map[string]bool)}, map[string]bool{name: true}
		if name != groupAll {
			parents[name] = append(parents[name], groupAll)
		}
		for _, parent := range parents[name] {
			if err := visit(parent); err != nil {
				return err
			}
			g.depth = max(g.depth, byName[parent].depth+1)
			maps.Copy(own, ancestors[parent])
		}
		if priority, err := strconv.Atoi(fmt.Sprint(declared[name].Vars[priorityVariable])); err == nil {
			g.priority = priority
		}
		ancestors[name], byName[name] = own, g
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(l.groups)) {
		if err := visit(name); err != nil {
			return nil, err
		}
		for ancestor := range ancestors[name] {
			for _, host := range l.groups[name].Hosts {
				byName[ancestor].hosts[host] = true
			}
		}
	}
	for host := range l.hosts {
		byName[groupAll].hosts[host] = true
	}
	var groups []ranked
	for _, g := range byName {
		groups = append(groups, *g)
	}
	slices.SortFunc(groups, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.name, b.name))
	})
	return groups, nil
}
