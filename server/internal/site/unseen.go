package site

import (
	"errors"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// unseenError is a strict resolver's answer to a lookup that lacks the facts of these nodes.
type unseenError []*Node

func (unseenError) Error() string { return "a lookup lacks facts" }

// Unseen returns the nodes that n's lookups leave out for want of facts, perhaps with repeats.
// A lookup that a higher layer overrides does not count.
func (r *Resolver) Unseen(n *Node, os *suilv1.OperatingSystem) (unseen []*Node) {
	strict := r.strictTwin()
	if strict == nil {
		return nil
	}
	layers := r.site.stack(n, os)
	for _, key := range mergedKeys(n) {
		_, errs := strict.merge(n, layers, key).withoutFailed()
		for _, err := range errs {
			if nodes, ok := errors.AsType[unseenError](err); ok {
				unseen = append(unseen, nodes...)
			}
		}
	}
	return unseen
}

// newStrictTwin returns nil if every node has been seen.
func (r *Resolver) newStrictTwin() *Resolver {
	if !slices.ContainsFunc(r.site.Nodes(), func(n *Node) bool { return r.facts.Facts(n.Name) == nil }) {
		return nil
	}
	return &Resolver{site: r.site, facts: r.facts, strict: true}
}
