package converge

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/catalog"
)

// maxCollected is the size of the largest file that a module can read.
const maxCollected = 1 << 20

// Prober answers the probes of modules' collect functions, in order.
type Prober func(context.Context, []catalog.Probe) ([]catalog.Answer, error)

// Probe answers modules' probes outside a run, as when a rollout compiles its nodes.
func Probe(ctx context.Context, conn grpc.ClientConnInterface, probes []catalog.Probe) ([]catalog.Answer, error) {
	return newObserver(conn).answer(ctx, probes)
}

func (o *observer) answer(ctx context.Context, asked []catalog.Probe) ([]catalog.Answer, error) {
	questions := make([]*executorv1.Probe, len(asked))
	for i, p := range asked {
		questions[i] = questionFor(p)
	}
	probes := keyed(questions)
	if err := o.observe(ctx, probes); err != nil {
		return nil, err
	}
	answers := make([]catalog.Answer, len(asked))
	for i, observation := range o.seen.of(probes) {
		var err error
		if answers[i], err = answerFrom(observation); err != nil {
			return nil, fmt.Errorf("a probe of collect failed: %w", err)
		}
	}
	return answers, nil
}

func questionFor(p catalog.Probe) *executorv1.Probe {
	switch p.Kind {
	case catalog.ProbeFile:
		file := &executorv1.PathProbe{Path: p.Arg, Follow: true, ContentLimit: maxCollected}
		return &executorv1.Probe{Kind: &executorv1.Probe_Path{Path: file}}
	case catalog.ProbeGlob:
		return &executorv1.Probe{Kind: &executorv1.Probe_Glob{Glob: &executorv1.GlobProbe{Pattern: p.Arg}}}
	case catalog.ProbePackage:
		return &executorv1.Probe{Kind: &executorv1.Probe_Package{Package: &executorv1.PackageProbe{Name: p.Arg}}}
	default:
		return &executorv1.Probe{Kind: &executorv1.Probe_Command{Command: &executorv1.Command{Argv: p.Argv}}}
	}
}

func answerFrom(observation *executorv1.Observation) (catalog.Answer, error) {
	switch state := observation.GetKind().(type) {
	case *executorv1.Observation_Path:
		file := state.Path
		absent := file.GetType() == executorv1.PathType_PATH_TYPE_UNSPECIFIED
		if !absent && !file.GetHasContent() {
			return catalog.Answer{}, fmt.Errorf("%q is not a regular file of at most %d MiB", file.GetPath(), maxCollected>>20)
		}
		return catalog.Answer{Absent: absent, Text: string(file.GetContent())}, nil
	case *executorv1.Observation_Glob:
		return catalog.Answer{Paths: state.Glob.GetPaths()}, nil
	case *executorv1.Observation_Package:
		for _, installed := range state.Package.GetInstalled() {
			if installed.GetBroken() == "" {
				return catalog.Answer{Text: installed.GetVersion()}, nil
			}
		}
		return catalog.Answer{Absent: true}, nil
	case *executorv1.Observation_Command:
		ran := state.Command
		if ran.GetTruncated() {
			return catalog.Answer{}, errors.New("a command printed more than 1 MiB")
		}
		return catalog.Answer{Absent: ran.GetMissing() != "", Status: int(ran.GetStatus()), Text: string(ran.GetStdout())}, nil
	}
	return catalog.Answer{}, fmt.Errorf("%q", observation.GetError())
}
