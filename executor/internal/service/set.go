package service

import (
	"context"
	"errors"
	"fmt"
	"io"

	"suil.dev/suil/executor/internal/command"
	"suil.dev/suil/executor/internal/guard"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/complaint"
)

const maxValidatorOutput = 64 << 10

// set is a group of changes to paths that are all kept or all restored.
type set struct {
	journal guard.Journal
	paths   []string
	// known is what the validator printed, if it already failed before the changes.
	known []byte
}

func (st *stage) beginSet(ctx context.Context, op *executorv1.BeginSet) error {
	if err := st.abandonSet(ctx); err != nil {
		return err
	}
	st.set = new(set)
	printed := &command.Head{Limit: maxValidatorOutput}
	if op.GetBaseline() != nil && command.Run(ctx, op.GetBaseline(), printed) != nil {
		st.set.known = printed.Bytes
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
		st.keepSet()
		return nil, nil
	case st.set.tolerates(printed):
		st.keepSet()
		return []string{"validate_set fails, but not because of this change"}, nil
	}
	if err := st.abandonSet(ctx); err != nil {
		return nil, fmt.Errorf("validate_set refused the change: %w; %w", refusal, err)
	}
	return nil, fmt.Errorf("validate_set refused the change, so everything in the set was restored: %w", refusal)
}

func (st *stage) keepSet() {
	st.set.journal.Keep()
	st.set = nil
}

// tolerates reports whether a validator's failure is not the changes' doing. A failure with
// no output, or with truncated output, counts as theirs.
func (s *set) tolerates(printed *command.Head) bool {
	return len(printed.Bytes) > 0 && !printed.Truncated && complaint.Caused(string(s.known), string(printed.Bytes), s.paths) == ""
}

// abandonSet restores the paths of a set that was not validated.
func (st *stage) abandonSet(ctx context.Context) error {
	if st.set == nil {
		return nil
	}
	err := st.set.journal.Undo(ctx)
	st.set = nil
	if err != nil {
		return fmt.Errorf("restore the set: %w", err)
	}
	return nil
}
