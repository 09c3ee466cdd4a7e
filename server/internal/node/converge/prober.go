package converge

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// maxCollected is the size of the largest file that a module can read.
const maxCollected = 1 << 20

// Prober answers the probes of modules' collect functions, in order.
type Prober func(context.Context, []catalog.Probe) ([]catalog.Answer, error)

func (o *observer) answer(ctx context.Context, asked []catalog.Probe) ([]catalog.Answer, error) {
	if o.logged && slices.ContainsFunc(asked, func(p catalog.Probe) bool { return p.Sensitive }) {
		return nil, errLogged
	}
	o.collecting = make(map[*executorv1.Probe]catalog.Probe)
	defer clear(o.collecting)
	var questions, named []*executorv1.Probe
	for _, p := range asked {
		q := questionFor(p)
		questions, o.collecting[q] = append(questions, q), p
		for _, name := range namedPaths(q.GetCommand()) {
			named = append(named, statProbe(name))
		}
	}
	if err := o.observe(ctx, keyed(slices.Concat(questions, named))); err != nil {
		return nil, err
	}
	answers := make([]catalog.Answer, len(asked))
	for i, p := range asked {
		a, err := answerFrom(o.seen[keyOf(questions[i])])
		if err != nil && p.Sensitive {
			err = errors.New("the reason is withheld, as it may hold a secret")
		}
		if err != nil {
			return nil, fmt.Errorf("a probe of collect failed: %w", err)
		}
		if found := o.seen[keyOf(questions[i])].GetPath(); found != nil {
			a.Read, a.Sensitive = []string{path.Clean(p.Arg), found.GetPath()}, kind.Private(found) && !p.Public
		}
		files, err := o.named(ctx, []*executorv1.Command{questions[i].GetCommand()})
		if err != nil {
			return nil, err
		}
		for name, found := range files {
			a.Read, a.Sensitive = append(a.Read, name, found.GetPath()), a.Sensitive || readsPrivate(found) && !p.Public
		}
		slices.Sort(a.Read)
		answers[i] = a
	}
	return answers, o.markPrivileged(ctx, asked, answers)
}

const (
	// unprivileged is a user who can read only what every user can.
	unprivileged = "nobody"
	// unprivilegedTimeout ends a command that waits for what it is denied.
	unprivilegedTimeout = 10 * time.Second
)

// markPrivileged runs commands again without privileges, and marks each answer that is then
// denied. So it need not know how a command came by its output.
func (o *observer) markPrivileged(ctx context.Context, asked []catalog.Probe, answers []catalog.Answer) error {
	var doubted []*catalog.Answer
	var questions []*executorv1.Probe
	for i, p := range asked {
		if a := &answers[i]; p.Kind == catalog.ProbeCommand && !p.Public && !p.Sensitive && !a.Sensitive && a.Text+a.Stderr != "" {
			again := &executorv1.Command{Argv: p.Argv, User: unprivileged, TimeoutNanoseconds: int64(unprivilegedTimeout)}
			q := kind.CommandProbe(again)
			doubted, questions, o.collecting[q] = append(doubted, a), append(questions, q), p
		}
	}
	probes := keyed(questions)
	if err := o.observe(ctx, probes); err != nil {
		return err
	}
	for i, again := range o.seen.of(probes) {
		// An executor that is not root may not become another user.
		unknown := strings.HasSuffix(again.GetError(), "operation not permitted")
		first, second := doubted[i], again.GetCommand()
		failed := int(second.GetStatus()) != first.Status
		first.Sensitive = !unknown && isDenied(first.Text, string(second.GetStdout()), failed)
		// A complaint of being denied can be longer than what it takes the place of, so any difference counts.
		first.SensitiveStderr = !unknown && first.Stderr != "" && first.Stderr != string(second.GetStderr())
	}
	return nil
}

// isDenied reports whether a command's second run failed or said less. One that only said
// something else, as a clock does, has not been kept from anything.
func isDenied(first, second string, failed bool) bool {
	return first != "" && second != first && (failed || len(strings.Fields(second)) < len(strings.Fields(first)))
}

func questionFor(p catalog.Probe) *executorv1.Probe {
	switch p.Kind {
	case catalog.ProbeFile:
		file := &executorv1.PathProbe{Path: p.Arg, Follow: true, ContentLimit: maxCollected}
		return kind.PathProbe(file)
	case catalog.ProbeGlob:
		return kind.GlobProbe(p.Arg)
	case catalog.ProbePackage:
		return kind.PackageProbe(&executorv1.PackageProbe{Name: p.Arg})
	default:
		return kind.CommandProbe(&executorv1.Command{Argv: p.Argv})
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
		return catalog.Answer{Absent: ran.GetMissing() != "", Status: int(ran.GetStatus()), Text: string(ran.GetStdout()), Stderr: string(ran.GetStderr())}, nil
	}
	return catalog.Answer{}, fmt.Errorf("%q", observation.GetError())
}
