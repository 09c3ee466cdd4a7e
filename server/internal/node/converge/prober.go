package converge

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"unicode/utf8"

	"google.golang.org/grpc"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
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
	if slices.ContainsFunc(asked, func(p catalog.Probe) bool { return p.Sensitive }) {
		if err := o.refuseLogging(ctx); err != nil {
			return nil, err
		}
	}
	questions := make([][]probe, len(asked))
	for i, p := range asked {
		questions[i] = keyed(append([]*executorv1.Probe{questionFor(p)}, namedFiles(p)...))
	}
	if err := o.observe(ctx, slices.Concat(questions...)); err != nil {
		return nil, err
	}
	answers := make([]catalog.Answer, len(asked))
	for i, p := range asked {
		a, err := answerFrom(o.seen[questions[i][0].key])
		if err != nil && p.Sensitive {
			err = errors.New("the reason is withheld, as it may hold a secret")
		}
		if err != nil {
			return nil, fmt.Errorf("a probe of collect failed: %w", err)
		}
		for _, q := range questions[i] {
			if found := o.seen[q.key].GetPath(); found != nil {
				a.Read = append(a.Read, path.Clean(q.GetPath().GetPath()), found.GetPath())
				// A command runs a program that it names, rather than read it.
				runs := p.Kind == catalog.ProbeCommand && found.GetMode()&0o111 != 0
				a.Sensitive = a.Sensitive || kind.Private(found) && !p.Public && !runs
			}
		}
		answers[i] = a
	}
	return answers, nil
}

// namedFiles asks about the paths that a probe's command names, since its output may quote them.
func namedFiles(p catalog.Probe) (probes []*executorv1.Probe) {
	for _, word := range wordsIn(p.Argv...) {
		if path.IsAbs(word) && utf8.ValidString(word) {
			probes = append(probes, &executorv1.Probe{Kind: &executorv1.Probe_Path{Path: &executorv1.PathProbe{Path: word, Follow: true}}})
		}
	}
	return probes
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
