package converge

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/node/facts"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// probe is a probe with a key that equal probes share.
type probe struct {
	*executorv1.Probe
	key string
}

func keyed(probes []*executorv1.Probe) []probe {
	all := make([]probe, len(probes))
	for i, p := range probes {
		// A probe that does not marshal fails when it is sent.
		key, _ := proto.MarshalOptions{Deterministic: true}.Marshal(p)
		all[i] = probe{Probe: p, key: string(key)}
	}
	return all
}

// observer asks the node each question once, until the node changes.
type observer struct {
	link  *execclient.Link
	known map[string]*executorv1.Observation
}

func newObserver(l *execclient.Link) *observer {
	return &observer{link: l, known: make(map[string]*executorv1.Observation)}
}

// observe asks what is not yet known, in one round trip.
func (o *observer) observe(ctx context.Context, probes []probe) error {
	var keys []string
	var questions []*executorv1.Probe
	asked := make(map[string]bool)
	for _, p := range probes {
		if o.known[p.key] == nil && !asked[p.key] {
			asked[p.key] = true
			keys, questions = append(keys, p.key), append(questions, p.Probe)
		}
	}
	observations, err := o.link.Observe(ctx, questions)
	for i, observation := range observations {
		o.known[keys[i]] = observation
	}
	return err
}

// answers returns what observe learned.
func (o *observer) answers(probes []probe) []*executorv1.Observation {
	observations := make([]*executorv1.Observation, len(probes))
	for i, p := range probes {
		observations[i] = o.known[p.key]
	}
	return observations
}

func (o *observer) forget() { clear(o.known) }

// Facts collects a node's facts.
func Facts(ctx context.Context, conn grpc.ClientConnInterface) (*suilv1.Facts, error) {
	return newObserver(execclient.New(conn)).facts(ctx, nil)
}

// facts collects the node's facts, and lets other probes share the round trip.
func (o *observer) facts(ctx context.Context, others []*executorv1.Probe) (*suilv1.Facts, error) {
	question := &executorv1.Probe{Kind: &executorv1.Probe_Facts{Facts: new(executorv1.FactsProbe)}}
	probes := keyed(append([]*executorv1.Probe{question}, others...))
	if err := o.observe(ctx, probes); err != nil {
		return nil, err
	}
	observation := o.known[probes[0].key]
	if observation.GetFacts() == nil {
		return nil, fmt.Errorf("collect facts: %q", observation.GetError())
	}
	return facts.Parse(observation.GetFacts(), time.Now())
}

// harmlessProbes returns the probes of a catalogue that may turn out not to be
// the node's: all but its commands.
func harmlessProbes(c *catalog.Catalog) []*executorv1.Probe {
	if c == nil {
		return nil
	}
	var probes []*executorv1.Probe
	for _, res := range c.Resources {
		if !kind.Volatile(res.Desired) {
			probes = append(probes, res.Desired.Probes()...)
		}
	}
	return probes
}
