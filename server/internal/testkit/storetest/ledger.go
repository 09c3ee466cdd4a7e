package storetest

import (
	"errors"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// row returns a valid row that has not finished.
func (s *suite) row(node, job string, second int64) *suilv1.ConvergenceRun {
	account := s.store.Account()
	return &suilv1.ConvergenceRun{
		Id: ledgerrow.NewID(), AccountId: account.String(), ResourceId: ledgerrow.MachineID(account, node), Node: node,
		Tool: suilv1.Tool_TOOL_SUIL, Trigger: suilv1.Trigger_TRIGGER_PUSH, TriggeredBy: "user:ann", ConfigRevision: "r",
		StartedAt: at(second), ExternalRef: job,
	}
}

func (s *suite) changes() {
	run := func(node string, second int64, drift suilv1.DriftKind) *suilv1.RunChanges {
		c := &suilv1.RunChanges{Drift: drift, Run: s.row(node, "", second)}
		putAll(s, store.Tx.PutRow, c.GetRun())
		putAll(s, store.Tx.PutChanges, c)
		return c
	}
	const drifted = suilv1.DriftKind_DRIFT_KIND_CORRECTED
	third, first, second := run("a", 30, 0), run("a", 10, drifted), run("ab", 20, drifted)
	after := func(c *suilv1.RunChanges) string { return c.GetRun().GetId() }
	for q, want := range map[store.ChangeQuery][]*suilv1.RunChanges{
		{}:                                  {third, second, first},
		{After: after(third)}:               {second, first},
		{Node: "a"}:                         {third, first},
		{Node: "a", After: after(third)}:    {first},
		{Drift: true}:                       {second, first},
		{Drift: true, After: after(second)}: {first},
	} {
		expect(s, want, func(r store.Reader) (got []*suilv1.RunChanges, _ error) {
			for c, err := range r.Changes(q) {
				if err != nil {
					return nil, err
				}
				got = append(got, c)
			}
			return got, nil
		})
	}

	type rows = []*suilv1.ConvergenceRun
	expect(s, list(second.GetRun(), first.GetRun()), func(r store.Reader) (rows, error) { return r.Rows(page("", 2)) })
	expect(s, list(third.GetRun()), func(r store.Reader) (rows, error) { return r.Rows(page(after(first), 2)) })
}

func (s *suite) usage() {
	usage := func(node string, start int64) *storev1.Usage {
		return &storev1.Usage{Node: node, PeriodStart: at(start), PeriodEnd: at(start + 100)}
	}
	a, b, open := usage("a", 100), usage("b", 100), usage("a", 200)
	closed, present := a.GetPeriodStart().AsTime(), open.GetPeriodStart().AsTime()
	putAll(s, store.Tx.PutUsage, open, b, a)
	a.EventId = ledgerrow.NewID()
	putAll(s, store.Tx.PutUsage, a, a)

	type usages = []*storev1.Usage
	expect(s, list(a, b), func(r store.Reader) (usages, error) { return r.PeriodUsage(closed) })
	expect(s, list(b), func(r store.Reader) (usages, error) { return r.UnmeteredUsage(present, 9) })
	for period, want := range map[time.Time]int{closed: 1, present: 0} {
		expect(s, want, func(r store.Reader) (int, error) { return r.UsageEvents(period) })
	}
}

func (s *suite) summaries() {
	summary := func(node string, tool suilv1.Tool) *storev1.Summary { return &storev1.Summary{Node: node, Tool: tool} }
	const suil, puppet = suilv1.Tool_TOOL_SUIL, suilv1.Tool_TOOL_PUPPET
	all := list(summary("a", suil), summary("a", puppet), summary("a-long-name", suil), summary("b", suil), summary("b", puppet))
	putAll(s, store.Tx.PutSummary, all...)
	for p, want := range map[store.Page[string]][]*storev1.Summary{
		page("", 9): all, page("", 1): all[:2], page("a", 1): all[2:3], page("aa", 1): all[3:], page("b", 1): nil,
	} {
		expect(s, want, func(r store.Reader) ([]*storev1.Summary, error) { return r.Summaries(p) })
	}
}

func (s *suite) rows() {
	latest, other, earlier := s.row("a", "job", 20), s.row("b", "job", 30), s.row("a", "job2", 10)
	putAll(s, store.Tx.PutRow, latest, other, earlier)
	latest.FinishedAt, latest.Status = at(21), suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED
	putAll(s, store.Tx.PutRow, latest)

	foreign, broken, moved := s.row("a", "", 40), s.row("a", "", 40), proto.CloneOf(other)
	foreign.AccountId, broken.ConfigRevision, moved.ExternalRef = uuid.NewString(), "", "job2"
	for _, refused := range list(latest, foreign, broken, moved) {
		if err := s.store.Update(s.Context(), func(tx store.Tx) error { return tx.PutRow(refused) }); !errors.Is(err, ledgerrow.ErrInvalid) {
			s.Errorf("putting %v got %v", refused, err)
		}
	}

	type rows = []*suilv1.ConvergenceRun
	machine := latest.GetResourceId()
	expect(s, list(latest), func(r store.Reader) (rows, error) { return r.MachineRows(machine, page("", 1)) })
	expect(s, list(earlier), func(r store.Reader) (rows, error) { return r.MachineRows(machine, page(latest.GetId(), 9)) })
	expect(s, list(latest, other), func(r store.Reader) (rows, error) { return r.JobRows("job", page("", 9)) })
	expect(s, list(other), func(r store.Reader) (rows, error) { return r.JobRows("job", page(latest.GetId(), 9)) })
}
