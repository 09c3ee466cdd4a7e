package importer

import (
	"context"

	"golang.org/x/sync/semaphore"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

const (
	smallCost  = 16 << 20  // the most that an import holds while it shares
	sharedCost = 128 << 20 // for all those together
)

// ErrImportTooLarge means that the files of one import hold too much together.
var ErrImportTooLarge = fault.TooLarge.Errorf("the import holds too many runs and resources").Hint("split it, oldest files first")

// Memory is the bound on all the imports of a server. Small imports run together. One that
// outgrows its share waits for the turn, which one import has at a time. So none is refused
// for what another holds.
type Memory struct {
	shared, turn *semaphore.Weighted
	// parsing lets one report be parsed at a time, since that briefly takes more than is kept.
	parsing *semaphore.Weighted
}

// NewMemory returns a bound that no import uses yet.
func NewMemory() *Memory {
	return &Memory{shared: semaphore.NewWeighted(sharedCost), turn: semaphore.NewWeighted(1), parsing: semaphore.NewWeighted(1)}
}

// Share is one import's part of a Memory.
type Share struct {
	memory  *Memory
	file    int // the bytes of the file being received
	runs    int // the cost of the runs so far
	shared  int // how much of the shared memory it holds
	hasTurn bool
}

// Share starts an import. The caller must call [Share.Release].
func (m *Memory) Share() *Share { return &Share{memory: m} }

// HasTurn reports whether the import keeps other large ones waiting.
func (s *Share) HasTurn() bool { return s.hasTurn }

// Receive waits for room for n more bytes of the current file.
func (s *Share) Receive(ctx context.Context, n int) error {
	if s.file += n; s.resize(s.file + s.runs) {
		return nil
	}
	return s.takeTurn(ctx)
}

// Parse is like the function [Parse] for the current file, and waits for room for its runs.
func (s *Share) Parse(ctx context.Context, tool suilv1.Tool, data []byte, opts Options) ([]Run, error) {
	if err := s.memory.parsing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	runs, err := Parse(tool, data, opts)
	s.memory.parsing.Release(1)
	cost := s.runs
	for _, run := range runs {
		cost += run.Cost
	}
	switch {
	case cost > maxCost:
		return nil, ErrImportTooLarge
	case s.resize(cost):
		s.runs = cost
		return runs, err
	}
	// There is no room to keep the runs while it waits, so it reads them again.
	if err := s.takeTurn(ctx); err != nil {
		return nil, err
	}
	return s.Parse(ctx, tool, data, opts)
}

// EndFile gives up the room of the current file.
func (s *Share) EndFile() {
	s.file = 0
	s.resize(s.runs)
}

// Release ends the import.
func (s *Share) Release() {
	s.resize(0)
	if s.hasTurn {
		s.memory.turn.Release(1)
	}
}

// resize reports whether the import may now hold that many bytes, without waiting.
func (s *Share) resize(size int) bool {
	switch {
	case s.hasTurn:
		return true
	case size <= s.shared:
		s.memory.shared.Release(int64(s.shared - size))
	case size > smallCost || !s.memory.shared.TryAcquire(int64(size-s.shared)):
		return false
	}
	s.shared = size
	return true
}

func (s *Share) takeTurn(ctx context.Context) error {
	if err := s.memory.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	s.resize(0)
	s.hasTurn = true
	return nil
}
