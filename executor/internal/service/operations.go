package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"suil.dev/suil/executor/internal/accounts"
	"suil.dev/suil/executor/internal/command"
	"suil.dev/suil/executor/internal/disk"
	"suil.dev/suil/executor/internal/guard"
	"suil.dev/suil/executor/internal/kernel"
	"suil.dev/suil/executor/internal/nft"
	"suil.dev/suil/executor/internal/packages"
	"suil.dev/suil/executor/internal/systemd"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// perform carries out one operation, and records how to undo it.
func (st *stage) perform(ctx context.Context, op *executorv1.Operation, out io.Writer) (notes []string, err error) {
	journal := new(guard.Journal) // Forgotten at once, unless the operation is guarded.
	if guarding := op.GetGuarding(); guarding != nil {
		journal = st.guard.Journal(guarding.GetChange(), guarding.GetUrgent())
		if fallback := guarding.GetFallback(); fallback != nil {
			st.guard.SetRevive(commandStep(fallback.GetRevive()))
			if st.snapshot == nil {
				st.snapshot = st.disk.Snapshot(fallback.GetFiles())
			}
		}
	}
	// Any other operation may rely on the files written so far, or unmount their disk.
	if op.GetChangePath() == nil {
		if err := st.disk.Flush(); err != nil {
			return nil, fmt.Errorf("flush the files written before: %w", err)
		}
	}
	switch kind := op.GetKind().(type) {
	case *executorv1.Operation_ChangePath:
		return st.changePath(ctx, op, journal, out)
	case *executorv1.Operation_Run:
		return nil, run(ctx, kind.Run, journal, out)
	case *executorv1.Operation_Check:
		if kind.Check.GetRelayed() {
			return nil, st.awaitVerdict()
		}
		// A check changes nothing, so it need not outlive the stream.
		return nil, command.Check(st.stream.Context(), kind.Check, out)
	case *executorv1.Operation_BeginSet:
		return nil, st.beginSet(ctx, kind.BeginSet)
	case *executorv1.Operation_EndSet:
		return st.endSet(ctx, kind.EndSet, out)
	case *executorv1.Operation_RemoveUser:
		return nil, accounts.RemoveUser(ctx, kind.RemoveUser, out)
	case *executorv1.Operation_ChangePackages:
		return nil, st.changePackages(ctx, kind.ChangePackages, out)
	case *executorv1.Operation_ChangeUnit:
		if err := st.rereadUnits(ctx); err != nil {
			return nil, err
		}
		return nil, systemd.Change(ctx, kind.ChangeUnit, journal, out)
	case *executorv1.Operation_SetSysctl:
		return nil, kernel.SetSysctl(kind.SetSysctl, journal)
	case *executorv1.Operation_SetHostname:
		return nil, kernel.SetHostname(kind.SetHostname, journal)
	case *executorv1.Operation_LoadNftTable:
		return nil, nft.Load(ctx, kind.LoadNftTable, journal)
	}
	return nil, errors.New("unknown operation")
}

func (st *stage) changePath(ctx context.Context, op *executorv1.Operation, journal *guard.Journal, out io.Writer) ([]string, error) {
	change := op.GetChangePath()
	guarding := op.GetGuarding()
	var backup *disk.Backup
	if guarding != nil || st.set != nil {
		var err error
		if backup, err = st.disk.Backup(change, guarding.GetUrgent()); err != nil {
			return nil, err
		}
	}

	var content io.Reader = bytes.NewReader(change.GetFile().GetData())
	if change.GetFile().GetStreamed() {
		content = &chunkReader{stage: st}
	}
	notes, err := st.disk.Change(ctx, change, content, out)
	if err != nil && !isPartial(err) {
		if backup != nil {
			backup.Discard()
		}
		return nil, err
	}

	if isUnitFile(change.GetPath()) {
		st.unitsChanged = true
		journal.AddReload(systemd.Reread)
	}
	if guarding != nil {
		journal.Add(backup.Restore)
		journal.AddRelease(backup.Discard)
	}
	if st.set != nil {
		st.set.paths = append(st.set.paths, change.GetPath())
		st.set.journal.Add(backup.Restore)
		if guarding == nil {
			st.set.journal.AddRelease(backup.Discard)
		}
	}
	return notes, err
}

func (st *stage) changePackages(ctx context.Context, op *executorv1.ChangePackages, out io.Writer) error {
	err := packages.Change(ctx, op, &chunkReader{stage: st}, out, func() bool { return st.stopped.Load() || st.stream.Context().Err() != nil })
	if errors.Is(err, packages.ErrNotBegun) {
		return errAbandoned
	}
	return err
}

// isPartial reports whether a path was changed in spite of the error.
func isPartial(err error) bool { return errors.As(err, new(disk.PartialError)) }

func commandStep(c *executorv1.Command) guard.Step {
	return func(ctx context.Context) error { return command.Run(ctx, c, io.Discard) }
}

func run(ctx context.Context, op *executorv1.Run, journal *guard.Journal, out io.Writer) error {
	if op.GetReload() {
		journal.AddReload(commandStep(op.GetCommand()))
	}
	if err := command.Run(ctx, op.GetCommand(), out); err != nil {
		if repair := op.GetOnFailure(); repair != nil {
			if failure := command.Run(ctx, repair, out); failure != nil {
				return fmt.Errorf("%w; put back what was there: %w", err, failure)
			}
		}
		return err
	}
	for _, undo := range slices.Backward(op.GetUndo()) {
		journal.Add(commandStep(undo))
	}
	return nil
}

func isUnitFile(path string) bool {
	return systemd.InSearchPath(path) || path == "/etc/fstab" // systemd makes mount units of it.
}

// rereadUnits has systemd read its unit files again, if any changed.
func (st *stage) rereadUnits(ctx context.Context) error {
	if !st.unitsChanged {
		return nil
	}
	st.unitsChanged = false
	return systemd.Reread(ctx)
}
