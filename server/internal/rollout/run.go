package rollout

import (
	"context"
	"errors"
	"fmt"
	"sync"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/store"
)

// run is what the jobs of one run share on one server. All of it can be had
// again from the store.
type run struct {
	*Engine
	id string
	// work is done once the run's work on nodes must stop. Its records are still written.
	work context.Context

	mu     sync.Mutex
	source *source
	heads  map[string]headStart // by node
}

// headStart is what preparing a run has left for one of its first nodes.
type headStart struct {
	session *converge.Session // open, if the node was probed
	catalog *catalog.Catalog
}

// join returns a run's shared state, which lasts until the run is over.
func (e *Engine) join(ctx context.Context, id string) *run {
	e.mu.Lock()
	defer e.mu.Unlock()
	if r := e.runs[id]; r != nil {
		return r
	}
	work, stopWork := context.WithCancelCause(ctx)
	r := &run{Engine: e, id: id, work: work, heads: map[string]headStart{}}
	e.runs[id] = r
	e.followers.Go(func() {
		defer r.leave()
		defer stopWork(nil)
		e.insist(ctx, func() error {
			return e.followProgress(ctx, id, func(p *storev1.Progress) {
				if p.GetCanceled() || !p.GetPrepared() && p.GetEnding() != suilv1.RunState_RUN_STATE_UNSPECIFIED {
					stopWork(errors.New(p.GetReason()))
				}
				if counts := p.GetCounts(); p.GetOver() {
					state := enumword.Of(pace.FinalState(p))
					e.log.InfoContext(ctx, "run finished", "run", id, "state", state, "reason", p.GetReason(), "changed", counts.GetChanged(),
						"failed", counts.GetFailed(), "unreachable", counts.GetUnreachable(), "untried", counts.GetPending())
				}
			})
		})
	})
	return r
}

func (r *run) leave() {
	r.Engine.mu.Lock()
	delete(r.runs, r.id)
	r.Engine.mu.Unlock()

	r.mu.Lock()
	defer r.mu.Unlock()
	var closing sync.WaitGroup
	for _, head := range r.heads {
		closing.Go(head.close)
	}
	closing.Wait()
}

func (h headStart) close() {
	if h.session != nil {
		h.session.Conn.Close()
	}
}

func (r *run) keepHeadStart(node string, head headStart) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heads[node] = head
}

func (r *run) takeHeadStart(node string) headStart {
	r.mu.Lock()
	defer r.mu.Unlock()
	head := r.heads[node]
	delete(r.heads, node)
	return head
}

// preparedSource returns the source of a run that has been prepared.
func (r *run) preparedSource(ctx context.Context) (_ *source, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.source == nil {
		r.source, err = r.readSource(ctx)
	}
	return r.source, err
}

func (s *source) applies() bool {
	return s.record.GetInfo().GetMode() == suilv1.RunMode_RUN_MODE_APPLY
}

func (s *source) purpose() transport.Purpose {
	info := s.record.GetInfo()
	return transport.Purpose{
		ReadOnly:      !s.applies(),
		Holder:        fmt.Sprintf("run %s by %s", info.GetId(), info.GetTriggeredBy()),
		BootstrapUser: s.record.GetBootstrapUser(),
	}
}

// subject is one node of a run, ready to be reached and compiled.
type subject struct {
	*source
	route  route.Route
	target compile.Target // without facts
}

func (r *run) subject(s *source, name string) (*subject, error) {
	node, err := s.deployed.compiler.Site().Node(name)
	if err != nil {
		return nil, err
	}
	route, err := r.fleet.Route(s.deployed.revision, node)
	target := compile.Target{Node: name, Modules: modulesOf(node, s.record.GetInfo().GetModules())}
	return &subject{source: s, route: route, target: target}, err
}

// errNeedsNode says that a catalogue cannot be compiled without asking the node.
var errNeedsNode = errors.New("the node must be probed")

// compile returns the node's catalogue. If probe is nil and the node's modules
// collect something, or its facts are nil, it fails with errNeedsNode.
func (s *subject) compile(ctx context.Context, facts *suilv1.Facts, probe converge.Prober) (*catalog.Catalog, error) {
	if facts == nil {
		return nil, errNeedsNode
	}
	target := s.target
	target.Facts = facts
	probes, err := s.compiler.Probes(ctx, target)
	if err != nil {
		return nil, err
	}
	if len(probes) > 0 {
		if probe == nil {
			return nil, errNeedsNode
		}
		if target.Answers, err = probe(ctx, probes); err != nil {
			return nil, err
		}
	}
	return s.compiler.Compile(ctx, target)
}

// connectFailure tells why a node could not be asked.
func connectFailure(ctx context.Context, err error) *suilv1.Failure {
	if ctx.Err() != nil {
		return route.Failure(suilv1.FailureReason_FAILURE_REASON_INTERRUPTED, fmt.Errorf("the run was stopped: %w", context.Cause(ctx)))
	}
	return route.Failure(suilv1.FailureReason_FAILURE_REASON_UNREACHABLE, err)
}

func (r *run) knownFacts(ctx context.Context, node string) (*suilv1.Facts, error) {
	return store.Optional(store.Get(ctx, r.store, func(reader store.Reader) (*suilv1.Facts, error) { return reader.Facts(node) }))
}
