package inspect

import (
	"context"
	"fmt"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/facts"
	"suil.dev/suil/server/internal/resource/kind"
)

const (
	// maxDatabase is the size up to which a file such as /etc/passwd or dpkg's status is read.
	maxDatabase    = 32 << 20
	commandTimeout = 2 * time.Minute
)

// reader is the state of one [Read].
type reader struct {
	node     Observer
	patterns []*pattern
	state    *State
	// err is the first error. After it, the node is asked nothing more, and every answer is empty.
	err error

	// paths are to be described, each with whether it is also worth saying that it is absent.
	paths map[string]bool
	// candidates wait for keepSettled, which judges them among all that is declared.
	candidates []candidate
	declared   []kind.Declared
	installed  *installed // once it has been read
}

func newReader(node Observer, query Query) *reader {
	r := &reader{node: node, state: newState(), paths: map[string]bool{}}
	for _, id := range query {
		r.patterns = append(r.patterns, &pattern{ID: id})
	}
	return r
}

// byDefault reports whether the query asks for what a person added.
func (r *reader) byDefault() bool { return len(r.patterns) == 0 }

func (r *reader) patternsOf(kindName string) []*pattern {
	var patterns []*pattern
	for _, p := range r.patterns {
		if p.Kind == kindName {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// wants reports whether the query has a pattern of a kind, or asks for what a person added.
func (r *reader) wants(kindName string) bool { return r.byDefault() || len(r.patternsOf(kindName)) > 0 }

// selects reports whether a pattern of the query matches a name.
func (r *reader) selects(kindName, name string) bool {
	selected := false
	for _, p := range r.patternsOf(kindName) {
		selected = p.matches(name) || selected
	}
	return selected
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// ask returns one observation for each probe, in one round trip.
func (r *reader) ask(ctx context.Context, probes ...*executorv1.Probe) []*executorv1.Observation {
	if r.err == nil {
		var answers []*executorv1.Observation
		if answers, r.err = r.node.Observe(ctx, probes); r.err == nil {
			return answers
		}
	}
	return make([]*executorv1.Observation, len(probes))
}

// askEach returns the answer to a probe about each name.
func (r *reader) askEach(ctx context.Context, names []string, probe func(string) *executorv1.Probe) []*executorv1.Observation {
	probes := make([]*executorv1.Probe, len(names))
	for i, name := range names {
		probes[i] = probe(name)
	}
	return r.ask(ctx, probes...)
}

func (r *reader) facts(ctx context.Context) *suilv1.Facts {
	answer := r.ask(ctx, kind.FactsProbe())[0]
	parsed, err := facts.Parse(answer.GetFacts(), time.Now())
	if answer.GetError() != "" {
		err = fmt.Errorf("collect facts: %q", answer.GetError())
	}
	r.fail(err)
	return parsed
}

// found returns the answer to a probe of a path, and notes if there is none.
func (r *reader) found(name string, answer *executorv1.Observation) *executorv1.PathState {
	if answer.GetError() != "" {
		r.state.leaveOut(fileID(name), answer.GetError())
	}
	return answer.GetPath()
}

// databases returns the text of each of the system's own files. A missing one is empty.
func (r *reader) databases(ctx context.Context, names ...string) []string {
	texts := make([]string, len(names))
	for i, answer := range r.askEach(ctx, names, databaseProbe) {
		file := r.found(names[i], answer)
		if file.GetSize() > maxDatabase {
			r.fail(fmt.Errorf("%s is larger than %d MiB", names[i], maxDatabase>>20))
		}
		texts[i] = string(file.GetContent())
	}
	return texts
}

// output returns what a command printed, and whether it succeeded. A missing program does not.
func (r *reader) output(ctx context.Context, command *executorv1.Command) (string, bool) {
	command.TimeoutNanoseconds = commandTimeout.Nanoseconds()
	answer := r.ask(ctx, kind.CommandProbe(command))[0]
	ended := answer.GetCommand()
	switch program := command.GetArgv()[0]; {
	case answer.GetError() != "":
		r.fail(fmt.Errorf("%s: %q", program, answer.GetError()))
	case ended.GetTruncated():
		r.fail(fmt.Errorf("%s prints more than 1 MiB", program))
	}
	return string(ended.GetStdout()), ended != nil && ended.GetMissing() == "" && ended.GetStatus() == 0
}

func command(argv ...string) *executorv1.Command { return &executorv1.Command{Argv: argv} }

func statProbe(name string) *executorv1.Probe {
	return kind.PathProbe(&executorv1.PathProbe{Path: name})
}

func followingProbe(name string) *executorv1.Probe {
	return kind.PathProbe(&executorv1.PathProbe{Path: name, Follow: true})
}

func databaseProbe(name string) *executorv1.Probe {
	return kind.PathProbe(&executorv1.PathProbe{Path: name, Follow: true, ContentLimit: maxDatabase})
}

func entriesProbe(dir string) *executorv1.Probe {
	return kind.PathProbe(&executorv1.PathProbe{Path: dir, Follow: true, Listing: executorv1.Listing_LISTING_ENTRIES})
}

func treeProbe(dir string) *executorv1.Probe {
	return kind.PathProbe(&executorv1.PathProbe{Path: dir, Follow: true, Listing: executorv1.Listing_LISTING_TREE})
}
