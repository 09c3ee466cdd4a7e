package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"suil.dev/suil/executor/internal/command"
	"suil.dev/suil/executor/internal/guard"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const maxValidatorOutput = 64 << 10

// set is a group of changes to paths that are all kept or all restored.
type set struct {
	journal guard.Journal
	// known holds the lines that the validator printed if it already failed before the changes.
	known map[string]bool
}

func (st *stage) beginSet(ctx context.Context, op *executorv1.BeginSet) error {
	if err := st.abandonSet(ctx); err != nil {
		return err
	}
	st.set = &set{known: make(map[string]bool)}
	printed := &command.Head{Limit: maxValidatorOutput}
	if op.GetBaseline() != nil && command.Run(ctx, op.GetBaseline(), printed) != nil {
		for line := range bytes.Lines(printed.Bytes) {
			st.set.known[string(line)] = true
		}
	}
	return nil
}

func (st *stage) endSet(ctx context.Context, op *executorv1.EndSet, out io.Writer) ([]string, error) {
	if st.set == nil {
		return nil, errors.New("no set is open")
	}
	printed := &command.Head{Limit: maxValidatorOutput}
	refusal := command.Run(ctx, op.GetValidator(), io.MultiWriter(printed, out))
	switch {
	case refusal == nil:
		st.set = nil
		return nil, nil
	case st.set.knows(printed):
		st.set = nil
		return []string{"validate_set fails, but only as it did before the change"}, nil
	}
	if err := st.abandonSet(ctx); err != nil {
		return nil, fmt.Errorf("validate_set refused the change: %w; %w", refusal, err)
	}
	return nil, fmt.Errorf("validate_set refused the change, so everything in the set was restored: %w", refusal)
}

// knows reports whether a failed validator printed only what it did before the changes. A failure with
// no output, or with truncated output, counts as new.
func (s *set) knows(printed *command.Head) bool {
	for line := range bytes.Lines(printed.Bytes) {
		if !s.known[string(line)] {
			return false
		}
	}
	return len(printed.Bytes) > 0 && !printed.Truncated
}

// abandonSet restores the paths of a set that was not validated.
func (st *stage) abandonSet(ctx context.Context) error {
	if st.set == nil {
		return nil
	}
	errs := st.set.journal.Undo(ctx)
	st.set = nil
	if len(errs) > 0 {
		return fmt.Errorf("restore the set: %w", errors.Join(errs...))
	}
	return nil
}
