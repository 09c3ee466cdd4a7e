package rollout

import (
	"context"
	"fmt"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/rollout/environment"
)

// Nobody chooses when the schedule repairs, but any operator can ask for the run of a node that
// has booted. It only restores, so it needs no approval, but its caller's scope and freezes hold for it.

func isBoot(record *storev1.Run) bool {
	return record.GetScheduledUnder() != "" && record.GetInfo().GetTrigger() == suilv1.Trigger_TRIGGER_BOOT
}

// HostsOf returns the other nodes that hooks run on when a machine is restored to its hold.
func (e *Engine) HostsOf(ctx context.Context, m *storev1.Machine) ([]machine.Node, error) {
	if !machine.Held(m) {
		return nil, nil
	}
	rev, err := e.library.Open(ctx, m.GetHold().GetRevision())
	if err != nil {
		return nil, err
	}
	s, err := rev.Site()
	if err != nil {
		return nil, err
	}
	node, err := s.Node(m.GetNode())
	if err != nil {
		return nil, err
	}
	return touched(&storev1.Run{Sort: siteSort()}, s, node)[1:], nil
}

// screenBoot refuses a boot whose hooks leave its caller's scope. It makes it a plan while the node, or a host of its hooks, is frozen.
func (s Scheduled) screenBoot(r environment.Reader, record *storev1.Run) error {
	info := record.GetInfo()
	p, err := r.Policy()
	if err != nil || info.GetMode() != suilv1.RunMode_RUN_MODE_APPLY {
		return err
	}
	members, err := environment.Of(r, p, append([]machine.Node{machine.NodeOf(s.Node)}, s.Hosts...)...)
	if err != nil {
		return err
	}
	record.Environments = environment.Union(p, members).Names()
	if err := environment.Within(s.Caller.Scope, members[:1]); err != nil {
		return err
	}
	if err := environment.Within(s.Caller.Scope, members[1:]); err != nil {
		return fault.Errorf("the hooks of %s may not run: %w", s.Node.Name, err).Hint("use a token whose scope covers the nodes that they run on")
	}
	for i, m := range members {
		if frozen := m.In.CheckFreezes(time.Now()); frozen != nil {
			if i > 0 {
				frozen = fmt.Errorf("its hooks run on %s, and %w", m.Machine.GetNode(), frozen)
			}
			info.Mode = suilv1.RunMode_RUN_MODE_PLAN
			warn(info, "it only reports drift, since %s", frozen)
			break
		}
	}
	return nil
}
