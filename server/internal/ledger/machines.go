package ledger

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// peerInterval is assumed for other tools' schedules, which their reports do not state.
const peerInterval = 30 * time.Minute

// Question asks about machines as they stand at a time.
type Question struct {
	Now time.Time
	// Request narrows the machines. It may be nil, and its paging is not read.
	Request *suilv1.ListMachinesRequest
	// Page is the part of the answer that is wanted, by name. A zero Limit is all.
	Page store.Page[string]
}

// Machines tells where machines stand, by name.
func Machines(ctx context.Context, s store.Store, library *revision.Library, q Question) ([]*suilv1.Machine, error) {
	now, err := openCurrent(ctx, library, q.Page)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, s, func(r store.Reader) ([]*suilv1.Machine, error) { return now.machines(r, q) })
}

// census is one question in hand.
type census struct {
	Question
	current
	reader store.Reader

	storedAt *timestamppb.Timestamp // of the current revision, if it is stored
	paused   map[string]bool
	wanted   []factTest
	managed  map[string][]*suilv1.ResourceId // what matches in each inventory, by its sum
}

func (now current) machines(r store.Reader, q Question) ([]*suilv1.Machine, error) {
	c := census{Question: q, current: now, reader: r, paused: map[string]bool{}, managed: map[string][]*suilv1.ResourceId{}}
	if err := c.prepare(); err != nil {
		return nil, err
	}
	if err := now.check(r, q.Request.GetTargets()); err != nil {
		return nil, err
	}
	var machines []*suilv1.Machine
	for batch, err := range now.known(r, q.Request.GetTargets(), q.Page.After) {
		if err != nil {
			return nil, err
		}
		answers, err := c.answers(batch)
		if err != nil {
			return nil, err
		}
		if machines = append(machines, answers...); q.Page.Limit > 0 && len(machines) >= q.Page.Limit {
			return machines[:q.Page.Limit], nil
		}
	}
	return machines, nil
}

// answers describes those of some machines that the request asks for. Facts cost
// the most to read, so they are read only of those that pass every other test.
func (c *census) answers(batch []*machine) ([]*suilv1.Machine, error) {
	var machines []*suilv1.Machine
	var names []string
	for _, m := range batch {
		if m.summaries = slices.DeleteFunc(m.summaries, (*storev1.Summary).GetForgotten); !m.inSite && len(m.summaries) == 0 {
			continue
		}
		if module := c.Request.GetModule(); module != "" && !slices.Contains(m.Modules, module) {
			continue
		}
		d, err := c.describe(m)
		if err != nil {
			return nil, err
		}
		if c.Request.GetStale() && !d.GetStale() || c.Request.GetResource() != "" && len(d.GetResources()) == 0 {
			continue
		}
		machines, names = append(machines, d), append(names, m.Name)
	}
	if len(machines) == 0 {
		return nil, nil
	}
	facts, err := c.reader.FactsOf(names)
	if err != nil {
		return nil, err
	}
	standings, err := c.reader.Standings(names)
	for _, m := range machines {
		m.Os, m.Paused, m.Revision = facts[m.GetName()].GetOs(), c.paused[m.GetName()], standings[m.GetName()].GetRevision()
		m.Behind = m.GetInSite() && m.GetRevision() != "" && m.GetRevision() != c.id
	}
	return slices.DeleteFunc(machines, func(m *suilv1.Machine) bool {
		return slices.ContainsFunc(c.wanted, func(test factTest) bool { return !test.holds(facts[m.GetName()]) })
	}), err
}

func (c *census) prepare() (err error) {
	if interval := c.Request.GetInterval(); interval != nil && interval.AsDuration() <= 0 {
		return fault.Invalid.Errorf("the interval must be above zero")
	}
	if module := c.Request.GetModule(); module != "" && !c.runsAnywhere(module) {
		return fault.NotFound.Errorf("no node has the module %q", module)
	}
	if c.wanted, err = parseFactTests(c.Request.GetFacts()); err != nil {
		return err
	}
	if c.id != "" {
		stored, err := store.Optional(c.reader.Revision(c.id))
		if err != nil {
			return err
		}
		c.storedAt = stored.GetInfo().GetCreatedAt()
	}
	pauses, err := Pauses(c.reader, c.Now)
	for _, pause := range pauses {
		c.paused[pause.GetNode()] = true
	}
	return err
}

func (c *census) runsAnywhere(module string) bool {
	for _, node := range c.nodes {
		if slices.Contains(node.Modules, module) {
			return true
		}
	}
	return false
}

func (c *census) describe(m *machine) (*suilv1.Machine, error) {
	d := &suilv1.Machine{
		Name: m.Name, ResourceId: ledgerrow.MachineID(c.reader.Account(), m.Name),
		InSite: m.inSite, Role: m.Role, Labels: m.Labels,
	}
	for _, s := range m.summaries {
		d.Tools, d.State = append(d.Tools, s.GetTool()), max(d.GetState(), s.GetState())
		d.LastSuccessAt, d.CoveredAt = latest(d.GetLastSuccessAt(), s.GetSucceededAt()), latest(d.GetCoveredAt(), c.coveredAt(s))
		if run := s.GetLastRun(); run != nil && latest(d.GetLastRun().GetFinishedAt(), run.GetFinishedAt()) == run.GetFinishedAt() {
			d.LastRun = run
		}
		resources, err := c.manages(s)
		if err != nil {
			return nil, err
		}
		d.Resources = append(d.Resources, resources...)
	}
	d.Retired = !m.inSite && slices.Equal(d.GetTools(), []suilv1.Tool{suilv1.Tool_TOOL_SUIL})
	d.SilentSince, d.Coverage = c.silentSince(m, d.GetLastSuccessAt()), suilv1.Coverage_COVERAGE_UNSCHEDULED
	if interval := c.intervalOf(m); interval > 0 {
		d.Interval, d.Stale = durationpb.New(interval), c.age(d.GetSilentSince())/2 > interval
		// A tenth more allows for the time that a run takes.
		if d.Coverage = suilv1.Coverage_COVERAGE_MISSED; c.age(d.GetCoveredAt())-interval/10 <= interval {
			d.Coverage = suilv1.Coverage_COVERAGE_RAN
		}
	}
	return d, nil
}

// age is longer than any interval for a time that is not set.
func (c *census) age(at *timestamppb.Timestamp) time.Duration {
	if at == nil {
		return c.Now.Sub(time.Time{})
	}
	return c.Now.Sub(at.AsTime())
}

func latest(a, b *timestamppb.Timestamp) *timestamppb.Timestamp {
	if a == nil || b != nil && b.AsTime().After(a.AsTime()) {
		return b
	}
	return a
}

func (c *census) coveredAt(s *storev1.Summary) *timestamppb.Timestamp {
	if module := c.Request.GetModule(); module != "" {
		return s.GetModuleReachedAt()[module]
	}
	return s.GetReachedAt()
}

// silentSince gives a machine that has never succeeded its two intervals too.
func (c *census) silentSince(m *machine, succeeded *timestamppb.Timestamp) *timestamppb.Timestamp {
	switch {
	case succeeded != nil:
		return succeeded
	case len(m.summaries) == 0:
		return c.storedAt
	}
	return slices.MinFunc(m.summaries, func(a, b *storev1.Summary) int {
		return a.GetFirstAt().AsTime().Compare(b.GetFirstAt().AsTime())
	}).GetFirstAt()
}

// intervalOf returns zero for a machine outside any schedule.
func (c *census) intervalOf(m *machine) time.Duration {
	peerScheduled := func(s *storev1.Summary) bool { return s.GetScheduled() && s.GetTool() != suilv1.Tool_TOOL_SUIL }
	switch {
	case m.Schedule != nil:
		return m.Schedule.Interval
	case c.Request.GetInterval() != nil:
		return c.Request.GetInterval().AsDuration()
	case slices.ContainsFunc(m.summaries, peerScheduled):
		return peerInterval
	}
	return 0
}

// manages returns the resources that the request asks for, of those a tool manages.
func (c *census) manages(s *storev1.Summary) ([]*suilv1.ResourceId, error) {
	sum, pattern := s.GetInventory(), c.Request.GetResource()
	if found, seen := c.managed[sum]; seen || sum == "" || pattern == "" {
		return found, nil
	}
	inventory, err := c.reader.Inventory(sum)
	var found []*suilv1.ResourceId
	for _, resource := range inventory.GetResources() {
		if names(pattern, resource.GetId(), resource.GetPath()) {
			found = append(found, resource.GetId())
		}
	}
	c.managed[sum] = found
	return found, err
}
