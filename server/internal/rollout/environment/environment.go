// Package environment joins the policy to what the store knows of machines: which environments
// a node is in, which revisions have converged on an environment, and what each runs (status.go).
package environment

import (
	"cmp"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/store"
)

// Reader is the part of a transaction that this package reads.
type Reader interface {
	store.PolicyReader
	store.MachineReader
	store.ContentReader
}

// Member is a node, with its environments.
type Member struct {
	// Machine is its record, which is empty if nothing is known of it.
	Machine *storev1.Machine
	// In are those whose rules hold for it.
	In policy.Environments
	// Own leaves out those that it is in only because it reaches another node's machine. It is counted and selected by these.
	Own policy.Environments
}

// Of returns the nodes, in the same order, with their environments under a policy.
func Of(r Reader, p *suilv1.Policy, nodes ...machine.Node) ([]Member, error) {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Name
	}
	machines, err := r.MachinesOf(names)
	if err != nil {
		return nil, err
	}
	members := make([]Member, len(nodes))
	for i, n := range nodes {
		m := cmp.Or(machines[n.Name], &storev1.Machine{Node: n.Name})
		labels, err := machine.Labels(r, m, n)
		if err != nil {
			return nil, err
		}
		members[i] = Member{Machine: m, In: policy.Of(p, labels...), Own: policy.Of(p, n.Labels, m.GetPlacement().GetLabels())}
	}
	return members, nil
}

// Union returns the environments that any of the members is in.
func Union(p *suilv1.Policy, members []Member) policy.Environments {
	return slices.DeleteFunc(slices.Clone(p.GetEnvironments()), func(env *suilv1.Environment) bool {
		return !slices.ContainsFunc(members, func(m Member) bool { return m.In.Has(env.GetName()) })
	})
}

// CheckScope refuses a node that a token's scope does not cover, under the policy in force.
func CheckScope(r Reader, scope policy.Scope, nodes ...machine.Node) error {
	if len(scope) == 0 {
		return nil
	}
	p, err := r.Policy()
	if err != nil {
		return err
	}
	members, err := Of(r, p, nodes...)
	if err != nil {
		return err
	}
	return Within(scope, members)
}

// Within refuses a member that a scope does not cover.
func Within(scope policy.Scope, members []Member) error {
	for _, m := range members {
		if err := scope.Check(m.Machine.GetNode(), m.In); err != nil {
			return err
		}
	}
	return nil
}

// ConvergedOn returns the environments on which a revision with these nodes has converged: those
// that have a node, and where a whole apply of it has at some time succeeded on every node.
func ConvergedOn(r Reader, p *suilv1.Policy, revision string, nodes []machine.Node) (names []string, _ error) {
	members, err := Of(r, p, nodes...)
	if err != nil {
		return nil, err
	}
	past := newPast(r)
	for _, env := range p.GetEnvironments() {
		machines := witnesses(p, env, members)
		lacks := func(m *storev1.Machine) bool { return !past.had(m, revision) }
		if len(machines) > 0 && !slices.ContainsFunc(machines, lacks) {
			names = append(names, env.GetName())
		}
	}
	return names, past.err
}

// witnesses returns the machines that tell what an environment runs. A node that has left the site does
// not. Nor does one that is also in an environment which takes its revisions from this one: it would wait for itself.
func witnesses(p *suilv1.Policy, env *suilv1.Environment, members []Member) (machines []*storev1.Machine) {
	for _, m := range members {
		if m.Own.Has(env.GetName()) && !m.Machine.GetRetired() && !m.Own.TakeFrom(p, env) {
			machines = append(machines, m.Machine)
		}
	}
	return machines
}

// past reads machines' convergences, which most machines share with others. It keeps its first error.
type past struct {
	reader store.ContentReader
	bySum  map[string][]*storev1.Convergence
	err    error
}

func newPast(r store.ContentReader) *past {
	return &past{reader: r, bySum: map[string][]*storev1.Convergence{}}
}

func (p *past) of(m *storev1.Machine) []*storev1.Convergence {
	sum := m.GetConvergences()
	if list := p.bySum[sum]; list != nil && sum != "" {
		return list
	}
	list, err := machine.Convergences(p.reader, m)
	p.bySum[sum], p.err = list, cmp.Or(p.err, err)
	return list
}

func (p *past) had(m *storev1.Machine, revision string) bool {
	return slices.ContainsFunc(p.of(m), func(c *storev1.Convergence) bool { return c.GetRevision() == revision })
}
