package kv

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// Format 1 spread a machine's record over these tables, each keyed by node.
const (
	memories     table = "memory"
	standings    table = "standing"
	pauses       table = "pause"
	appointments table = "appointment"
)

// uncompared was format 1's queue of scheduled runs to be compared with the run before them.
const uncompared table = "uncompared run"

func format1Tables() []table { return []table{memories, standings, pauses, appointments} }

// UpgradeFormat1 brings an account's records from format 1 to format 2. Old has the
// tables that format 2 drops. It is t itself, or the database that t was copied from.
func (t *Tx) UpgradeFormat1(old *Tx) error {
	nodes := map[string]bool{}
	for _, name := range format1Tables() {
		for node := range old.ascending(name, nil, nil) {
			nodes[string(node)] = true
		}
	}
	for _, node := range slices.Sorted(maps.Keys(nodes)) {
		if err := t.upgradeMachine(old, node); err != nil {
			return fmt.Errorf("node %s: %w", node, err)
		}
	}
	for _, k := range listKeys(t.ascending(uncompared, nil, nil), math.MaxInt) {
		if err := t.delete(uncompared, key(k)); err != nil {
			return err
		}
	}
	return errors.Join(t.upgradeFacts(), t.upgradeRequests(), t.upgradeActiveRuns())
}

// upgradeFacts keeps each node's operating system apart from its other facts.
func (t *Tx) upgradeFacts() error {
	all, err := t.AllFacts()
	for _, node := range slices.Sorted(maps.Keys(all)) {
		err = errors.Join(err, t.putSystem(node, all[node].GetOs()))
	}
	return err
}

// upgradeActiveRuns marks the nodes that an unfinished run's targets name.
func (t *Tx) upgradeActiveRuns() error {
	for _, id := range listKeys(t.ascending(activeRuns, nil, nil), math.MaxInt) {
		run, err := t.Run(id)
		for _, name := range run.GetInfo().GetTargets().GetNodes() {
			node, readErr := store.Optional(t.RunNode(id, name)) // The name may be a glob.
			if err = errors.Join(err, readErr); node != nil {
				node.Named = true
				err = errors.Join(err, t.PutRunNode(node))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Tx) upgradeMachine(old *Tx, node string) error {
	standing, standingErr := store.Optional(get[storev1.Standing](old, standings, key(node)))
	pause, pauseErr := store.Optional(get[suilv1.Pause](old, pauses, key(node)))
	appointment, appointmentErr := store.Optional(get[storev1.Appointment](old, appointments, key(node)))
	if err := errors.Join(standingErr, pauseErr, appointmentErr); err != nil {
		return err
	}
	m := &storev1.Machine{Node: node, Appointment: appointment}
	if pause != nil {
		m.Pauses = []*suilv1.Pause{pause}
	}
	if err := errors.Join(t.upgradeHold(m, standing), t.upgradeMemory(m, old.peek(memories, key(node)))); err != nil {
		return err
	}
	errs := []error{t.PutMachine(m)}
	for _, name := range format1Tables() {
		errs = append(errs, t.delete(name, key(node)))
	}
	return errors.Join(errs...)
}

func (t *Tx) upgradeHold(m *storev1.Machine, standing *storev1.Standing) (err error) {
	if standing.GetRevision() == "" {
		return nil
	}
	m.Hold = &storev1.Hold{Revision: standing.GetRevision(), LookedUp: standing.GetLookedUp(), ReachedBy: standing.GetRevision()}
	if standing.GetUnsettled() {
		m.Hold.Suspended = suilv1.Enforcement_ENFORCEMENT_UNFINISHED_APPLY
	}
	compiled, err := t.lastCompiled(m.GetNode(), standing.GetRevision())
	if err != nil {
		return err
	}
	m.Hold.Compiled = compiled
	facts, err := store.Optional(t.Facts(m.GetNode()))
	if facts != nil {
		compiled.Facts, err = store.PutMessage(t, facts)
	}
	return err
}

// lastCompiled finds what the release compiled for a held node, in its latest rows.
func (t *Tx) lastCompiled(node, revision string) (*storev1.Compiled, error) {
	rows, err := t.MachineRows(ledgerrow.MachineID(t.account, node), store.Page[string]{Limit: 50})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(rows, func(row *suilv1.ConvergenceRun) bool {
		ofHold := !row.GetNoop() || row.GetTrigger() == suilv1.Trigger_TRIGGER_INTERVAL
		return ofHold && row.GetSiteRevision() == revision && !row.GetPartial() && strings.HasPrefix(row.GetConfigRevision(), "sha256:")
	})
	if i < 0 {
		summary, err := store.Optional(t.Summary(node, suilv1.Tool_TOOL_SUIL))
		return &storev1.Compiled{Digest: summary.GetBaseline()}, err
	}
	part, err := store.Optional(t.RunNode(rows[i].GetExternalRef(), node))
	compiled := &storev1.Compiled{Digest: rows[i].GetConfigRevision(), Catalog: part.GetCatalog()}
	if compiled.GetCatalog() != "" {
		err = t.RetainContent(compiled.GetCatalog())
	}
	return compiled, err
}

// upgradeMemory reads the JSON that format 1 kept for a node's next run. It did not
// say who created a resource, so none counts as Suil's.
func (t *Tx) upgradeMemory(m *storev1.Machine, data []byte) (err error) {
	if data == nil {
		return nil
	}
	type id struct{ Kind, Name string }
	var memory struct {
		Owed []struct {
			ID     id
			Reload bool
		}
		SensitivePaths []string `json:"sensitive_paths"`
		Managed        []id
		Owned          []struct {
			ID     id
			Module string
		}
	}
	if err := json.Unmarshal(data, &memory); err != nil {
		return err
	}
	byID := map[id]*storev1.MachineResource{}
	resource := func(of id) *storev1.MachineResource {
		byID[of] = cmp.Or(byID[of], &storev1.MachineResource{Id: &suilv1.ResourceId{Kind: of.Kind, Name: of.Name}})
		return byID[of]
	}
	for _, managed := range memory.Managed {
		resource(managed).Lasting = true
	}
	for _, owned := range memory.Owned {
		resource(owned.ID).Owner = owned.Module
	}
	for _, owed := range memory.Owed {
		m.Owed = append(m.Owed, &storev1.Owed{Id: &suilv1.ResourceId{Kind: owed.ID.Kind, Name: owed.ID.Name}, Reload: owed.Reload})
	}
	resources := slices.SortedFunc(maps.Values(byID), func(a, b *storev1.MachineResource) int {
		return cmp.Or(cmp.Compare(a.GetId().GetKind(), b.GetId().GetKind()), cmp.Compare(a.GetId().GetName(), b.GetId().GetName()))
	})
	m.Resources, err = store.PutMessage(t, &storev1.MachineResources{Resources: resources, SensitivePaths: memory.SensitivePaths})
	return err
}

// upgradeRequests gives each caller's idempotency key to its actor, and lets every
// key expire with its run. Format 1 kept the actor in the digest, after a space.
func (t *Tx) upgradeRequests() error {
	all, err := list[storev1.Request](t.ascending(requests, nil, nil), math.MaxInt)
	if err != nil {
		return err
	}
	for _, request := range all { // All go first, since a new key may equal an old one.
		if err := t.DeleteRequest(request.GetKey()); err != nil {
			return err
		}
	}
	for _, request := range all {
		run, err := t.Run(request.GetRunId())
		if err != nil {
			return err
		}
		digest, actor, _ := strings.Cut(request.GetDigest(), " ")
		if request.Digest = digest; actor != "event:revision" || !strings.HasPrefix(request.GetKey(), "automatic rollout ") {
			request.Key = actor + " " + request.GetKey()
		}
		run.RequestKey = request.GetKey()
		if err := errors.Join(t.PutRequest(request), t.PutRun(run)); err != nil {
			return err
		}
	}
	return nil
}
