package ledger

import (
	"context"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/store"
)

type forgetTx interface {
	reader
	store.SummaryTx
	store.AuditTx
	machine.Tx
}

// Forget takes some machines' past runs out of their status, and returns what it
// forgot. Suil's own runs on a node of the site always count. A node that has left it also loses its hold.
func Forget(ctx context.Context, s store.Store, library *revision.Library, actor string, targets *suilv1.Selector) ([]*suilv1.ForgottenMachine, error) {
	if !narrows(targets) {
		return nil, fault.Invalid.Errorf("name the machines to forget")
	}
	dir, err := openDirectory(ctx, library, store.Page[string]{})
	if err != nil {
		return nil, err
	}
	var forgotten []*suilv1.ForgottenMachine
	err = s.Update(ctx, func(tx store.Tx) (err error) {
		forgotten, err = dir.forget(tx, actor, targets)
		return err
	})
	return forgotten, err
}

func (d directory) forget(tx forgetTx, actor string, targets *suilv1.Selector) (forgotten []*suilv1.ForgottenMachine, _ error) {
	if err := d.check(tx, targets); err != nil {
		return nil, err
	}
	for batch, err := range d.known(tx, targets, "") {
		if err != nil {
			return nil, err
		}
		for _, m := range batch {
			tools, err := m.forget(tx, actor)
			if err != nil {
				return nil, err
			}
			if len(tools) > 0 {
				forgotten = append(forgotten, &suilv1.ForgottenMachine{Name: m.Name, Tools: tools})
			}
		}
	}
	return forgotten, nil
}

func (m *entry) forget(tx forgetTx, actor string) (tools []suilv1.Tool, _ error) {
	for _, s := range m.summaries {
		if s.GetForgotten() || m.inSite && s.GetTool() == suilv1.Tool_TOOL_SUIL {
			continue
		}
		s.Forgotten, tools = true, append(tools, s.GetTool())
		if err := tx.PutSummary(s); err != nil {
			return nil, err
		}
	}
	if len(tools) == 0 {
		return nil, nil
	}
	err := machine.Update(tx, m.Name, func(record *storev1.Machine) error {
		if m.inSite {
			return nil
		}
		return machine.SetHold(tx, record, nil)
	})
	if err != nil {
		return nil, err
	}
	return tools, store.Audit(tx, actor, suilv1.AuditAction_AUDIT_ACTION_MACHINE_FORGOTTEN, m.Name)
}
