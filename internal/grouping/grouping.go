// Package grouping says once what is true of many nodes. It decides which changes and
// failures are the same, and leaves showing them to its caller. It imports nothing of
// Suil but the API's messages, so that any client can use it.
package grouping

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
)

// Remarks collects remarks about nodes, each with a value of type T. It keeps one copy of
// each, so identical nodes cost little memory. The zero value is ready to use.
type Remarks[T any] struct {
	distinct map[[sha256.Size]byte]*remark[T] // by exact key
	nodes    map[string]*topics[T]
}

type remark[T any] struct {
	Key
	value T
}

// topics holds the remarks about one node, in order. A withdrawn one is nil.
type topics[T any] struct {
	list  []*remark[T]
	index map[string]int
}

// Set records a remark about a node, in place of any on the same topic.
func (r *Remarks[T]) Set(node, topic string, key Key, value T) {
	if r.distinct == nil {
		r.distinct = map[[sha256.Size]byte]*remark[T]{}
	}
	if r.distinct[key.exact] == nil {
		r.distinct[key.exact] = &remark[T]{key, value}
	}
	r.place(node, topic, r.distinct[key.exact])
}

// Withdraw removes any remark on a topic. The topic keeps its place in the node's order.
func (r *Remarks[T]) Withdraw(node, topic string) { r.place(node, topic, nil) }

func (r *Remarks[T]) place(node, topic string, said *remark[T]) {
	if r.nodes == nil {
		r.nodes = map[string]*topics[T]{}
	}
	if r.nodes[node] == nil {
		r.nodes[node] = &topics[T]{index: map[string]int{}}
	}
	t := r.nodes[node]
	if i, ok := t.index[topic]; ok {
		t.list[i] = said
		return
	}
	t.index[topic], t.list = len(t.list), append(t.list, said)
}

// A Section holds the remarks that apply to exactly one set of nodes.
type Section[T any] struct {
	Nodes []string // sorted
	Items []Item[T]
}

// An Item is one remark, as it was made of the first node of its section.
type Item[T any] struct {
	Value T
	// ID tells it from every other item, and stays the same while remarks are added.
	ID string
	// Varies says that other nodes' remarks differ from it, in details such as their address.
	Varies bool
}

// Sections returns a section for each set of nodes, the largest first.
func (r *Remarks[T]) Sections() []Section[T] {
	type group struct {
		first  *remark[T]
		nodes  []string
		varies bool
	}
	var groups []*group
	byKey := map[[sha256.Size]byte]*group{}
	for _, node := range slices.Sorted(maps.Keys(r.nodes)) {
		for _, said := range r.nodes[node].list {
			if said == nil {
				continue
			}
			g := byKey[said.alike]
			if g == nil {
				g = &group{first: said}
				byKey[said.alike], groups = g, append(groups, g)
			}
			if len(g.nodes) == 0 || g.nodes[len(g.nodes)-1] != node {
				g.nodes = append(g.nodes, node)
			}
			g.varies = g.varies || said != g.first
		}
	}

	var sections []Section[T]
	byNodes := map[string]int{}
	for _, g := range groups {
		key := strings.Join(g.nodes, "\n")
		if _, ok := byNodes[key]; !ok {
			byNodes[key], sections = len(sections), append(sections, Section[T]{Nodes: g.nodes})
		}
		s := &sections[byNodes[key]]
		s.Items = append(s.Items, Item[T]{Value: g.first.value, ID: hex.EncodeToString(g.first.alike[:8]), Varies: g.varies})
	}
	slices.SortStableFunc(sections, func(a, b Section[T]) int { return cmp.Compare(len(b.Nodes), len(a.Nodes)) })
	return sections
}
