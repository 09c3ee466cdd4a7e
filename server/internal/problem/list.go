package problem

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// namedNodes is how many of the affected nodes a problem lists by name.
const namedNodes = 5

// List gathers problems and drops duplicates. The zero value is an empty list, safe for concurrent use.
type List struct {
	mu      sync.Mutex
	entries map[identity]*entry
}

// identity is what makes two problems the same.
type identity struct {
	pos      Pos
	severity suilv1.Severity
	message  string
}

type entry struct {
	hint    string
	nodes   map[string]bool
	unnamed int32 // nodes that another list had counted without naming them
}

// Add records the problems in err, which may be nil, wrapped or joined. An
// error of another type becomes a problem with no position.
func (l *List) Add(err error) { l.AddFor("", err) }

// AddFor is like [List.Add], and notes that the problems affect a node.
func (l *List) AddFor(node string, err error) {
	if err == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range unpack(err) {
		l.add(node, p)
	}
}

// All returns the problems in err as a [List] would, in copies that the caller may change.
func All(err error) []*suilv1.Problem {
	var l List
	l.Add(err)
	return l.Problems()
}

// Prefix returns err, which may be nil, with "what: " before each problem's message.
func Prefix(what string, err error) error {
	if err == nil {
		return nil
	}
	e := &Error{Problems: All(err), cause: err}
	for _, p := range e.Problems {
		p.Message = what + ": " + p.GetMessage()
	}
	return e
}

func unpack(err error) []*suilv1.Problem {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return Errorf(Pos{}, "%w", err).Problems
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return e.Problems
	}
	var problems []*suilv1.Problem
	for _, part := range joined.Unwrap() {
		problems = append(problems, unpack(part)...)
	}
	return problems
}

func (l *List) add(node string, p *suilv1.Problem) {
	id := identity{posOf(p), p.GetSeverity(), p.GetMessage()}
	e := l.entries[id]
	if e == nil {
		if l.entries == nil {
			l.entries = map[identity]*entry{}
		}
		e = &entry{hint: p.GetHint(), nodes: map[string]bool{}}
		l.entries[id] = e
	}
	if node != "" {
		e.nodes[node] = true
	}
	for _, name := range p.GetNodes() {
		e.nodes[name] = true
	}
	e.unnamed = max(e.unnamed, p.GetNodeCount()-int32(len(p.GetNodes())))
}

// Problems returns the errors and warnings, by position.
func (l *List) Problems() []*suilv1.Problem {
	l.mu.Lock()
	defer l.mu.Unlock()
	var problems []*suilv1.Problem
	for _, id := range slices.SortedFunc(maps.Keys(l.entries), compare) {
		e := l.entries[id]
		nodes := slices.Sorted(maps.Keys(e.nodes))
		problems = append(problems, &suilv1.Problem{
			Severity:  id.severity,
			Position:  id.pos.Proto(),
			Message:   id.message,
			Hint:      e.hint,
			Nodes:     nodes[:min(len(nodes), namedNodes)],
			NodeCount: int32(len(nodes)) + e.unnamed,
		})
	}
	return problems
}

func compare(a, b identity) int {
	return cmp.Or(
		cmp.Compare(a.pos.File, b.pos.File),
		cmp.Compare(a.pos.Line, b.pos.Line),
		cmp.Compare(a.pos.Column, b.pos.Column),
		cmp.Compare(a.severity, b.severity),
		cmp.Compare(a.message, b.message),
	)
}

// Err returns every problem as an [*Error], or nil if there are only warnings.
func (l *List) Err() error {
	problems := l.Problems()
	if !slices.ContainsFunc(problems, stopsRun) {
		return nil
	}
	return &Error{Problems: problems}
}

// Warnings returns the warnings alone as an [*Error], or nil if there are none.
func (l *List) Warnings() error {
	warnings := slices.DeleteFunc(l.Problems(), stopsRun)
	if len(warnings) == 0 {
		return nil
	}
	return &Error{Problems: warnings}
}

func stopsRun(p *suilv1.Problem) bool { return p.GetSeverity() != suilv1.Severity_SEVERITY_WARNING }
