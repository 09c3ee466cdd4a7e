// Package policy says who may change which nodes, and when. It reads a server's policy file
// (parse.go), and holds the rules: which environments a node is in, what a caller's scope covers,
// what a change needs (rules.go, freeze.go, approval.go), and when one policy may replace another (change.go).
//
// It is pure: callers bring the time, and what the store knows. A nil policy allows everything.
package policy

import (
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
)

// Environments are some of a policy's environments, in its order.
type Environments []*suilv1.Environment

// Of returns the environments of a node that has, or has had, each of these sets of labels.
func Of(p *suilv1.Policy, labels ...map[string]string) (in Environments) {
	for _, env := range p.GetEnvironments() {
		if slices.ContainsFunc(labels, func(l map[string]string) bool { return matches(env, l) }) {
			in = append(in, env)
		}
	}
	return in
}

func matches(env *suilv1.Environment, labels map[string]string) bool {
	for name, wanted := range env.GetLabels() {
		if value, has := labels[name]; !has || value != wanted {
			return false
		}
	}
	return true
}

// Find returns the environment with a name, or an error for the user who gave it.
func Find(p *suilv1.Policy, name string) (*suilv1.Environment, error) {
	all := Environments(p.GetEnvironments())
	if i := slices.Index(all.Names(), name); i >= 0 {
		return all[i], nil
	}
	err := fault.NotFound.Errorf("there is no environment %.60q", name)
	if len(all) == 0 {
		return nil, err.Hint("environments come from the file in `suild --policy FILE`")
	}
	if closest := problem.Closest(name, all.Names()); closest != "" {
		return nil, err.Hint("did you mean %q?", closest)
	}
	return nil, err.Hint("the policy has %s", all)
}

// Names returns the environments' names.
func (e Environments) Names() []string {
	names := make([]string, len(e))
	for i, env := range e {
		names[i] = env.GetName()
	}
	return names
}

// Has reports whether one of the environments has the name.
func (e Environments) Has(name string) bool {
	return slices.ContainsFunc(e, func(env *suilv1.Environment) bool { return env.GetName() == name })
}

// TakeFrom reports whether one of the environments gets its revisions from source, directly or through others.
func (e Environments) TakeFrom(p *suilv1.Policy, source *suilv1.Environment) bool {
	return slices.ContainsFunc(e, func(env *suilv1.Environment) bool {
		for env.GetFrom() != "" && env.GetFrom() != source.GetName() { // Parse refuses cycles.
			env, _ = Find(p, env.GetFrom())
		}
		return env.GetFrom() != ""
	})
}

func (e Environments) String() string {
	if len(e) == 0 {
		return "no environment"
	}
	return strings.Join(e.Names(), " and ")
}

// Caller is who asks for a run, or judges a plan.
type Caller struct {
	// Actor is what the records name, such as "user:ann#2".
	Actor string
	// Person is the same for all of one person's tokens.
	Person string
	Scope  Scope
	// Admin says that the caller may resume a command or a fetch.
	Admin bool
}

// Scope names the environments that a token is limited to. An empty one has no limit.
type Scope []string

// Covers reports whether a node in these environments is within the scope. It must be in one
// at least, and in none outside the scope: otherwise a second label would open any node.
func (s Scope) Covers(in Environments) bool {
	outside := func(env *suilv1.Environment) bool { return !slices.Contains(s, env.GetName()) }
	return len(s) == 0 || len(in) > 0 && !slices.ContainsFunc(in, outside)
}

// Check refuses a node that the scope does not cover.
func (s Scope) Check(node string, in Environments) error {
	if s.Covers(in) {
		return nil
	}
	return fault.Denied.Errorf("the token is limited to %s, and %s is in %s", strings.Join(s, " and "), node, in)
}
