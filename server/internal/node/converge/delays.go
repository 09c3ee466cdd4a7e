package converge

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// maxDelays is how many slow observations a report lists.
const maxDelays = 100

// Delays holds the slow observations of one session. A session that answered a node's
// probes while it was compiled brings them to the node's report. The zero value is ready.
type Delays struct {
	mu   sync.Mutex
	slow []*suilv1.SlowObservation
}

// Prober returns a prober for use outside a run. It notes what is slow, and names that in events about the node.
func (s *Session) Prober(node string, emit func(*suilv1.Event)) Prober {
	return func(ctx context.Context, probes []catalog.Probe) ([]catalog.Answer, error) {
		o := newObserver(s.Conn)
		o.logged = s.Login.Logged
		s.Delays.watch(o, &reporter{node: node, sink: emit}, func(string) (*catalog.Resource, bool) { return nil, false })
		return o.answer(ctx, probes)
	}
}

// watch has the observer's slow observations named and noted. asker returns the resource that has a probe, by its key.
func (d *Delays) watch(o *observer, to *reporter, asker func(key string) (*catalog.Resource, bool)) {
	to.delays = d
	o.client.OnSlow = func(probe *executorv1.Probe) func(time.Duration) {
		slow := &suilv1.SlowObservation{Question: subjectOf(probe)}
		if p, ok := o.collecting[probe]; ok {
			slow.Module, slow.Question = p.Module, strings.TrimSpace("probe "+p.Name)
		} else if res, ok := asker(keyOf(probe)); ok {
			slow.Id, slow.Module, slow.Question = res.ID, res.Module, kind.Question(res.Desired, probe)
		}
		to.emit(&suilv1.Event{Kind: &suilv1.Event_ObservationDelayed{ObservationDelayed: &suilv1.ObservationDelayed{Observation: proto.CloneOf(slow)}}})
		return func(took time.Duration) {
			if took > 0 {
				slow.Duration = durationpb.New(took)
				d.add(slow)
			}
			to.emit(&suilv1.Event{Kind: &suilv1.Event_ObservationFinished{ObservationFinished: &suilv1.ObservationFinished{Observation: proto.CloneOf(slow)}}})
		}
	}
}

// asker returns the resource that has a probe, by the probe's key.
func (r *run) asker(key string) (*catalog.Resource, bool) {
	isIt := func(p probe) bool { return p.key == key }
	for _, res := range r.resources {
		if slices.ContainsFunc(res.probes, isIt) {
			return res.Resource, true
		}
	}
	if r.resources == nil && r.expected != nil { // Its probes go with the facts.
		for _, res := range r.expected.Resources {
			if slices.ContainsFunc(keyed(res.Desired.Probes()), isIt) {
				return res, true
			}
		}
	}
	return nil, false
}

// subjectOf describes a probe that is Suil's own. It quotes nothing, since a probe may hold a secret.
func subjectOf(probe *executorv1.Probe) string {
	switch probe.GetKind().(type) {
	case *executorv1.Probe_Facts:
		return "the facts"
	case *executorv1.Probe_Package, *executorv1.Probe_PackageList, *executorv1.Probe_Transaction:
		return "the package manager"
	case *executorv1.Probe_Path, *executorv1.Probe_Glob, *executorv1.Probe_Marks, *executorv1.Probe_References:
		return "the file system"
	case *executorv1.Probe_Command:
		return "a validator, or a script of Suil's"
	}
	return "the node's state"
}

func (d *Delays) add(slow *suilv1.SlowObservation) {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.slow, func(o *suilv1.SlowObservation) bool {
		return proto.Equal(o.GetId(), slow.GetId()) && o.GetModule() == slow.GetModule() && o.GetQuestion() == slow.GetQuestion()
	})
	switch {
	case i >= 0:
		d.slow[i].Times++
		d.slow[i].Duration = durationpb.New(d.slow[i].GetDuration().AsDuration() + slow.GetDuration().AsDuration())
	case len(d.slow) < maxDelays:
		first := proto.CloneOf(slow)
		first.Times, d.slow = 1, append(d.slow, first)
	}
}

// list returns nothing for nil.
func (d *Delays) list() []*suilv1.SlowObservation {
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.slow)
}
