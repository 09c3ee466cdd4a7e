package ledger

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/condition"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/ledger/packages"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// importedInterval is assumed for other tools' schedules, which their reports do not state.
const importedInterval = 30 * time.Minute

// Question asks about machines as they stand at a time.
type Question struct {
	Now time.Time
	// Request narrows the machines. It may be nil, and its paging is not read.
	Request *suilv1.ListMachinesRequest
	// Page is the part of the answer that is wanted, by name. A zero Limit is all.
	Page store.Page[string]
	// Environments names those of a machine with these sets of labels. If it is nil, no machine has any.
	Environments func(labels ...map[string]string) []string
}

// Machines tells where machines stand, by name.
func Machines(ctx context.Context, s store.Store, library *revision.Library, q Question) ([]*suilv1.Machine, error) {
	dir, err := openDirectory(ctx, library, q.Page)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, s, func(r store.Reader) ([]*suilv1.Machine, error) { return dir.machines(r, q) })
}

// query holds what answering one Question needs.
type query struct {
	Question
	directory
	reader reader

	storedAt *timestamppb.Timestamp // of the current revision, if it is stored
	wanted   []factTest
	packages *packages.Query                 // nil if the request names none
	managed  map[string][]*suilv1.ResourceId // what matches in each inventory, by its sum
}

func (dir directory) machines(r reader, question Question) ([]*suilv1.Machine, error) {
	q := query{Question: question, directory: dir, reader: r, managed: map[string][]*suilv1.ResourceId{}}
	if err := q.prepare(); err != nil {
		return nil, err
	}
	if err := dir.check(r, q.Request.GetTargets()); err != nil {
		return nil, err
	}
	var machines []*suilv1.Machine
	for batch, err := range dir.known(r, q.Request.GetTargets(), q.Page.After) {
		if err != nil {
			return nil, err
		}
		answers, err := q.answers(batch)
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
// the most to read, so they are read only for a test of facts, and only of those that pass every other.
func (q *query) answers(batch []*entry) ([]*suilv1.Machine, error) {
	found, err := q.findPackages(batch)
	if err != nil {
		return nil, err
	}
	var machines []*suilv1.Machine
	var names []string
	for _, m := range batch {
		installed, mayMatch := found[m.Name]
		if q.packages != nil && !mayMatch {
			continue
		}
		if m.summaries = slices.DeleteFunc(m.summaries, (*storev1.Summary).GetForgotten); !m.inSite && len(m.summaries) == 0 {
			continue
		}
		if q.lacksModule(m) && (!m.inSite || !q.Request.GetIncludeNotAssigned()) {
			continue
		}
		d, err := q.describe(m)
		if err != nil {
			return nil, err
		}
		if q.Request.GetStale() && !d.GetStale() || q.Request.GetResource() != "" && len(d.GetResources()) == 0 {
			continue
		}
		if d.GetRetired() && installed.Match == suilv1.PackageMatch_PACKAGE_MATCH_UNKNOWN {
			continue // No run will ever tell.
		}
		d.PackageMatch, d.Packages = installed.Match, installed.Packages
		machines, names = append(machines, d), append(names, m.Name)
	}
	if len(machines) == 0 {
		return nil, nil
	}
	systems, err := q.reader.SystemsOf(names)
	var facts map[string]*suilv1.Facts
	if err == nil && len(q.wanted) > 0 {
		facts, err = q.reader.FactsOf(names)
	}
	if err != nil {
		return nil, err
	}
	records, err := q.reader.MachinesOf(names)
	for _, m := range machines {
		record := records[m.GetName()]
		m.Os, m.Paused, m.Revision = systems[m.GetName()], len(machine.Pauses(record, q.Now)) > 0, record.GetHold().GetRevision()
		if m.GetInSite() {
			m.Enforcement, m.EnforcementDetail = machine.Enforcement(record, q.Now)
		}
		m.OwedHooks, m.RebootOwed = machine.OwedHooks(record), machine.OwesReboot(record)
		m.Behind = m.GetInSite() && m.GetRevision() != "" && m.GetRevision() != q.id
		if q.Environments != nil && (m.GetInSite() || record != nil) {
			m.Environments = q.Environments(m.GetLabels(), record.GetPlacement().GetLabels())
		}
	}
	return slices.DeleteFunc(machines, func(m *suilv1.Machine) bool { return !q.wants(m, facts[m.GetName()]) }), err
}

// wants makes the tests that need the whole of a machine's description.
func (q *query) wants(m *suilv1.Machine, facts *suilv1.Facts) bool {
	if name := q.Request.GetEnvironment(); name != "" && !slices.Contains(m.GetEnvironments(), name) {
		return false
	}
	if q.Request.GetOmitRetired() && m.GetRetired() {
		return false
	}
	return condition.Holds(q.Request.GetCondition(), m) && !slices.ContainsFunc(q.wanted, func(test factTest) bool { return !test.holds(facts) })
}

// findPackages returns those of some machines that may have the request's packages, if it names any.
func (q *query) findPackages(batch []*entry) (map[string]packages.Finding, error) {
	if q.packages == nil {
		return nil, nil
	}
	names := make([]string, len(batch))
	for i, m := range batch {
		names[i] = m.Name
	}
	return q.packages.Find(q.reader, names)
}

func (q *query) prepare() (err error) {
	if interval := q.Request.GetInterval(); interval != nil && interval.AsDuration() <= 0 {
		return fault.Invalid.Errorf("the interval must be above zero")
	}
	if module := q.Request.GetModule(); module != "" && !q.runsAnywhere(module) {
		return fault.NotFound.Errorf("no node has the module %q", module)
	}
	if q.wanted, err = parseFactTests(q.Request.GetFacts()); err != nil {
		return err
	}
	if terms := q.Request.GetPackages(); len(terms) > 0 {
		if q.packages, err = packages.ParseQuery(terms); err != nil {
			return err
		}
	}
	if q.id != "" {
		stored, err := store.Optional(q.reader.Revision(q.id))
		if err != nil {
			return err
		}
		q.storedAt = stored.GetInfo().GetCreatedAt()
	}
	return nil
}

func (q *query) runsAnywhere(module string) bool {
	for _, node := range q.nodes {
		if slices.Contains(node.Modules, module) {
			return true
		}
	}
	return false
}

func (q *query) describe(m *entry) (*suilv1.Machine, error) {
	d := &suilv1.Machine{
		Name: m.Name, ResourceId: ledgerrow.MachineID(q.reader.Account(), m.Name),
		InSite: m.inSite, Role: m.Role, Labels: m.Labels, Groups: m.Groups,
	}
	for _, s := range m.summaries {
		d.Tools, d.State = append(d.Tools, s.GetTool()), max(d.GetState(), s.GetState())
		d.LastSuccessAt, d.CoveredAt = later(d.GetLastSuccessAt(), s.GetSucceededAt()), later(d.GetCoveredAt(), q.coveredAt(s))
		if run := s.GetLastRun(); run != nil && later(d.GetLastRun().GetFinishedAt(), run.GetFinishedAt()) == run.GetFinishedAt() {
			d.LastRun = run
		}
		if since := s.GetFailingSince(); since != nil && (d.GetFailingSince() == nil || before(since, d.GetFailingSince())) {
			d.FailingSince = since
		}
		resources, err := q.manages(s)
		if err != nil {
			return nil, err
		}
		d.Resources = append(d.Resources, resources...)
	}
	d.Retired = !m.inSite && slices.Equal(d.GetTools(), []suilv1.Tool{suilv1.Tool_TOOL_SUIL})
	d.SilentSince, d.Coverage = q.silentSince(m, d.GetLastSuccessAt()), suilv1.Coverage_COVERAGE_UNSCHEDULED
	if interval := q.intervalOf(m); interval > 0 {
		d.Interval, d.Stale = durationpb.New(interval), q.age(d.GetSilentSince())/2 > interval
		// A tenth more allows for the time that a run takes.
		if d.Coverage = suilv1.Coverage_COVERAGE_MISSED; q.age(d.GetCoveredAt())-interval/10 <= interval {
			d.Coverage = suilv1.Coverage_COVERAGE_RAN
		}
	}
	if q.lacksModule(m) {
		d.Coverage = suilv1.Coverage_COVERAGE_NOT_ASSIGNED
	}
	return d, nil
}

func (q *query) lacksModule(m *entry) bool {
	return q.Request.GetModule() != "" && !slices.Contains(m.Modules, q.Request.GetModule())
}

// age is longer than any interval for a time that is not set.
func (q *query) age(at *timestamppb.Timestamp) time.Duration {
	if at == nil {
		return q.Now.Sub(time.Time{})
	}
	return q.Now.Sub(at.AsTime())
}

func (q *query) coveredAt(s *storev1.Summary) *timestamppb.Timestamp {
	if module := q.Request.GetModule(); module != "" {
		return s.GetModuleReachedAt()[module]
	}
	return s.GetReachedAt()
}

// silentSince returns when a machine last succeeded or, if it never has, when it became known.
func (q *query) silentSince(m *entry, succeeded *timestamppb.Timestamp) *timestamppb.Timestamp {
	switch {
	case succeeded != nil:
		return succeeded
	case len(m.summaries) == 0:
		return q.storedAt
	}
	return slices.MinFunc(m.summaries, func(a, b *storev1.Summary) int {
		return a.GetFirstAt().AsTime().Compare(b.GetFirstAt().AsTime())
	}).GetFirstAt()
}

// intervalOf returns zero for a machine outside any schedule.
func (q *query) intervalOf(m *entry) time.Duration {
	otherScheduled := func(s *storev1.Summary) bool { return s.GetScheduled() && s.GetTool() != suilv1.Tool_TOOL_SUIL }
	switch {
	case m.Schedule != nil:
		return m.Schedule.Interval
	case q.Request.GetInterval() != nil:
		return q.Request.GetInterval().AsDuration()
	case slices.ContainsFunc(m.summaries, otherScheduled):
		return importedInterval
	}
	return 0
}

// manages returns the resources that the request asks for, of those a tool manages.
func (q *query) manages(s *storev1.Summary) ([]*suilv1.ResourceId, error) {
	sum, pattern := s.GetInventory(), q.Request.GetResource()
	if found, seen := q.managed[sum]; seen || sum == "" || pattern == "" {
		return found, nil
	}
	inventory, err := q.reader.Inventory(sum)
	var found []*suilv1.ResourceId
	for _, resource := range inventory.GetResources() {
		if namesResource(pattern, resource.GetId(), resource.GetPath()) {
			found = append(found, resource.GetId())
		}
	}
	q.managed[sum] = found
	return found, err
}
