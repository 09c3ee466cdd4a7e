package rollout

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/rollout/environment"
	"suil.dev/suil/server/internal/site"
)

// A rule speaks of an environment. If no target's labels put it there, the user must be told what does.
// The members of a screening are its nodes, in order, and then the hosts of their hooks.

// checkScope refuses a run that goes outside its caller's scope.
func (s *screening) checkScope(members []environment.Member) error {
	for i, m := range members {
		name := m.Machine.GetNode()
		if err := policy.Scope(s.record.GetScope()).Check(name, m.In); err != nil && i < len(s.nodes) {
			return err
		} else if err != nil {
			return fmt.Errorf("%s: %w", describeHook(s.site, name, s.nodes...), err)
		}
	}
	return nil
}

// checkRules refuses a run that its environments do not allow now.
func (s *screening) checkRules(p *suilv1.Policy, members []environment.Member) error {
	change, now := changeOf(s.record), time.Now()
	refusal := environment.Union(p, members).Check(change, now)
	if refusal == nil {
		return nil
	}
	refuses := func(in policy.Environments) bool {
		err := in.Check(change, now)
		return err != nil && err.Error() == refusal.Error()
	}
	i := slices.IndexFunc(members, func(m environment.Member) bool { return refuses(m.In) })
	if i < 0 || slices.ContainsFunc(s.nodes, func(n *site.Node) bool { return refuses(policy.Of(p, n.Labels)) }) {
		return refusal
	}
	var why, hint string
	switch m, name := members[i], members[i].Machine.GetNode(); {
	case i >= len(s.nodes):
		why = fmt.Sprintf("%s, which is in %s", describeHook(s.site, name, s.nodes...), m.In)
		hint = "run the hook on a node of its own environment, or of one without `from`"
	case refuses(m.Own):
		why = fmt.Sprintf("%s has new labels, but stays in %s until they are applied", name, policy.Of(p, m.Machine.GetPlacement().GetLabels()))
		hint = fmt.Sprintf("apply to the other nodes first, without %s; then to %s, which moves it", name, name)
	default:
		why = fmt.Sprintf("%s reaches the machine of another node, and so is in %s", name, m.In)
		hint = fmt.Sprintf("check the address of %s", name)
	}
	explained := fault.Errorf("%s: %w", why, refusal)
	if errors.Is(refusal, policy.ErrNotConverged) { // Its own hint may be the very command that was refused.
		return explained.Hint("%s", hint)
	}
	return explained
}

// describeHook says which hook of one of the subjects runs on a host, as in "the hook lb.drain/lb.enable runs on lb1".
func describeHook(s *site.Site, host string, subjects ...*site.Node) string {
	var tasks []string
	for _, subject := range subjects {
		hooks := s.HooksFor(subject)
		if i := slices.IndexFunc(hooks, func(h *site.Hook) bool { return slices.Contains(h.RunsOn(subject.Name), host) }); i >= 0 {
			for _, task := range hooks[i].Tasks() {
				tasks = append(tasks, task.Name)
			}
			break
		}
	}
	return fmt.Sprintf("the hook %s runs on %s", strings.Join(tasks, "/"), host)
}
