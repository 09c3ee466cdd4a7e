package importer

import (
	"context"

	"golang.org/x/sync/semaphore"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// A few bytes of a report, such as "{},", can become hundreds in memory. So a report's size
// bounds nothing, and these limits count what it turns into.
const (
	maxItems = 1_000_000 // objects and array elements, in a JSON text or one piece of YAML
	maxKeys  = 3_000_000 // of a JSON text's objects

	runCost      = 1024 // about how many bytes a Run takes, besides its texts and resources
	resourceCost = 320  // the same for one resource

	// maxCost is for the runs of one import, and sharedCost for all imports with their files.
	maxCost    = 256 << 20
	sharedCost = 512 << 20
)

var (
	errTooLarge = fault.TooLarge.Errorf("it holds too many runs, resources or other values").Hint("split it, oldest runs first")
	errBusy     = fault.Unavailable.Errorf("other imports are using the memory that the server allows for them").Hint("try again later")
)

// meter adds up the cost of records as they are read, and stops the reading at maxCost.
type meter int

func (m *meter) add(cost int) error {
	if *m += meter(cost); *m > maxCost {
		return errTooLarge
	}
	return nil
}

func (r resource) cost() int { return resourceCost + len(r.kind) + len(r.name) }

func (r record) cost() int {
	cost := runCost + len(r.node) + len(r.job) + len(r.revision)
	for _, res := range r.resources {
		cost += res.cost()
	}
	return cost
}

// Memory is the bound that all the imports of a server share.
type Memory struct {
	held *semaphore.Weighted
	// parsing lets one report be parsed at a time, since that briefly takes more than is kept.
	parsing *semaphore.Weighted
}

// NewMemory returns a bound that no import uses yet.
func NewMemory() *Memory {
	return &Memory{held: semaphore.NewWeighted(sharedCost), parsing: semaphore.NewWeighted(1)}
}

// Share is one import's part of a Memory. An import that finds no room is refused at once.
// If it waited, a client that has stalled would hold up all the others.
type Share struct {
	memory *Memory
	file   int // the bytes held for the file being received
	runs   int // and for the runs so far
}

// Share starts an import. The caller must call [Share.Release].
func (m *Memory) Share() *Share { return &Share{memory: m} }

// Receive makes room for n more bytes of the current file.
func (s *Share) Receive(n int) error {
	if !s.memory.held.TryAcquire(int64(n)) {
		return errBusy
	}
	s.file += n
	return nil
}

// Parse is like the function [Parse], but waits for its turn.
func (s *Share) Parse(ctx context.Context, tool suilv1.Tool, data []byte, opts Options) ([]Run, error) {
	if err := s.memory.parsing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.memory.parsing.Release(1)
	return Parse(tool, data, opts)
}

// Keep gives up the room of the current file, and makes room for the runs that it held.
func (s *Share) Keep(runs []Run) error {
	s.memory.held.Release(int64(s.file))
	s.file = 0
	cost := 0
	for _, run := range runs {
		cost += run.Cost
	}
	switch {
	case s.runs+cost > maxCost:
		return fault.TooLarge.Errorf("the import holds too many runs and resources").Hint("split it, oldest files first")
	case !s.memory.held.TryAcquire(int64(cost)):
		return errBusy
	}
	s.runs += cost
	return nil
}

// Release ends the import.
func (s *Share) Release() { s.memory.held.Release(int64(s.file + s.runs)) }
