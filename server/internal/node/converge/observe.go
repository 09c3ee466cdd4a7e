package converge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/node/facts"
	"suil.dev/suil/server/internal/node/installed"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// probe is a probe with a key that equal probes share.
type probe struct {
	*executorv1.Probe
	key string
}

func keyOf(p *executorv1.Probe) string {
	key, _ := proto.MarshalOptions{Deterministic: true}.Marshal(p) // Sending it reports any error.
	return string(key)
}

func newProbe(p *executorv1.Probe) probe { return probe{Probe: p, key: keyOf(p)} }

func keyed(probes []*executorv1.Probe) []probe {
	all := make([]probe, len(probes))
	for i, p := range probes {
		all[i] = newProbe(p)
	}
	return all
}

func questionsOf(probes []probe) []*executorv1.Probe {
	questions := make([]*executorv1.Probe, len(probes))
	for i, p := range probes {
		questions[i] = p.Probe
	}
	return questions
}

// observations holds the node's answers, by their probes' keys.
type observations map[string]*executorv1.Observation

func (seen observations) of(probes []probe) []*executorv1.Observation {
	answers := make([]*executorv1.Observation, len(probes))
	for i, p := range probes {
		answers[i] = seen[p.key]
	}
	return answers
}

// stat returns the answer to a path's statProbe, or nil.
func (seen observations) stat(name string) *executorv1.PathState {
	return seen[keyOf(statProbe(name))].GetPath()
}

// observer asks the node each question once, until it is told to forget.
type observer struct {
	client   *execclient.Client
	seen     observations
	packages *installed.Watch // nil outside a run
	// logged is [Login.Logged], for the client's session.
	logged bool
	// collecting holds the modules' probes that are being answered, by the questions that serve them.
	collecting map[*executorv1.Probe]catalog.Probe
}

func newObserver(conn grpc.ClientConnInterface) *observer {
	return &observer{client: execclient.New(conn), seen: make(observations)}
}

// observe asks the probes that have no answer yet, in one round trip.
func (o *observer) observe(ctx context.Context, probes []probe) error {
	var keys []string
	var questions []*executorv1.Probe
	asked := make(map[string]bool)
	for _, p := range probes {
		if o.seen[p.key] == nil && !asked[p.key] {
			asked[p.key] = true
			keys, questions = append(keys, p.key), append(questions, p.Probe)
		}
	}
	if len(questions) == 0 {
		return nil
	}
	answers, err := o.ask(ctx, questions)
	for i, answer := range answers {
		o.seen[keys[i]] = answer
	}
	return err
}

func (o *observer) forget() {
	clear(o.seen)
	o.packages.Outdate()
}

// Facts collects a node's facts.
func Facts(ctx context.Context, conn grpc.ClientConnInterface) (*suilv1.Facts, error) {
	return newObserver(conn).facts(ctx, nil)
}

// facts collects the node's facts, and lets other probes share the round trip.
func (o *observer) facts(ctx context.Context, others []*executorv1.Probe) (*suilv1.Facts, error) {
	question := kind.FactsProbe()
	if err := o.observe(ctx, keyed(append([]*executorv1.Probe{question}, others...))); err != nil {
		return nil, err
	}
	answer := o.seen[keyOf(question)]
	if answer.GetFacts() == nil {
		return nil, fmt.Errorf("collect facts: %q", answer.GetError())
	}
	return facts.Parse(answer.GetFacts(), time.Now())
}

// earlyProbes returns the probes that are safe to ask even if c turns out
// not to be the node's catalogue. Those of volatile resources may run commands.
func earlyProbes(c *catalog.Catalog) (probes []*executorv1.Probe) {
	if c == nil {
		return nil
	}
	var all []kind.Resource
	for _, res := range c.Resources {
		if all = append(all, res.Desired); !kind.Volatile(res.Desired) {
			probes = append(probes, res.Desired.Probes()...)
		}
	}
	return slices.Concat(probes, folderProbes(all), kind.NewAliases(scopeOf(c)).Probes())
}

func statProbe(name string) *executorv1.Probe {
	return kind.PathProbe(&executorv1.PathProbe{Path: name, Follow: true})
}

// script is [kind.Script] with arguments that start at $1.
func script(text string, args ...string) *executorv1.Command {
	return kind.Script(text, append([]string{"sh"}, args...)...)
}

// run returns what a command prints, or "" if it cannot run. It takes no cached answer.
func (o *observer) run(ctx context.Context, c *executorv1.Command) (string, error) {
	answers, err := o.client.Observe(ctx, []*executorv1.Probe{kind.CommandProbe(c)})
	if err != nil {
		return "", err
	}
	return string(answers[0].GetCommand().GetStdout()), nil
}
