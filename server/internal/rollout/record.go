package rollout

import (
	"context"
	"errors"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/version"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/store"
)

// This file is all that a node's job reads from and writes to its machine's record.

var errHoldGone = errors.New("the node has lost its hold since the run started")

// Memory implements converge.Store.
func (j *nodeJob) Memory(ctx context.Context) (memory converge.Memory, err error) {
	err = j.run.store.View(ctx, func(r store.Reader) error {
		m, err := machine.Get(r, j.name)
		if err != nil {
			return err
		}
		for _, owed := range m.GetOwed() {
			memory.Owed = append(memory.Owed, converge.Owed{
				ID: kind.IDOf(owed.GetId()), Reload: owed.GetReload(), BootID: owed.GetBootId(), OfTask: owed.GetOfTask(), Paid: owed.GetPaid(),
			})
		}
		memory.FutileReboot = m.GetFutileReboot()
		stored, err := machine.Resources(r, m, j.seen)
		memory.Resources, memory.SensitivePaths, memory.EditedPaths = stored.GetResources(), stored.GetSensitivePaths(), stored.GetEditedPaths()
		return err
	})
	return memory, err
}

// SaveMemory implements converge.Store. A run that has reached another machine than the
// record's, and has not changed it, may only have a wrong address. So its memory waits for its success.
func (j *nodeJob) SaveMemory(ctx context.Context, memory converge.Memory) error {
	j.memory = &memory
	return j.journal.commit(ctx, func(tx store.Tx) error {
		return machine.Update(tx, j.name, func(m *storev1.Machine) error {
			if m.GetIdentity() != nil && !j.seen.Is(m.GetIdentity()) {
				return nil
			}
			return errors.Join(machine.Meet(tx, m, j.seen), putMemory(tx, m, memory))
		})
	})
}

func putMemory(tx store.ContentTx, m *storev1.Machine, memory converge.Memory) error {
	m.Owed, m.FutileReboot = nil, memory.FutileReboot
	for _, o := range memory.Owed {
		m.Owed = append(m.Owed, &storev1.Owed{Id: o.ID.Proto(), Reload: o.Reload, BootId: o.BootID, OfTask: o.OfTask, Paid: o.Paid})
	}
	return machine.SetResources(tx, m, &storev1.MachineResources{
		Resources: memory.Resources, SensitivePaths: memory.SensitivePaths, EditedPaths: memory.EditedPaths,
	})
}

// KeepOriginals implements converge.Store.
func (j *nodeJob) KeepOriginals(ctx context.Context, originals []converge.Original) error {
	contents := make([]store.Content, len(originals))
	for i, o := range originals {
		var err error
		if contents[i], err = store.Encode(wrapperspb.Bytes(o.Sealed)); err != nil {
			return err
		}
		o.Info.RunId, o.Info.KeptAt = j.run.id, timestamppb.Now()
	}
	j.prepare(ctx, contents...)
	return j.journal.commit(ctx, func(tx store.Tx) error {
		for i, o := range originals {
			if err := machine.KeepOriginal(tx, j.name, o.Info, o.Digest, contents[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// SetChanged implements converge.Store. An apply of anything but the hold suspends the
// hold before its first change, so that no crash can leave the schedule undoing a rollout.
func (j *nodeJob) SetChanged(ctx context.Context, changed bool) error {
	record := j.target.record
	if !j.target.isDesiredState() {
		return nil
	}
	return j.journal.commit(ctx, func(tx store.Tx) error {
		return machine.Update(tx, j.name, func(m *storev1.Machine) error {
			switch {
			case !changed && j.suspended && m.GetHold() != nil:
				m.Hold.Suspended = suilv1.Enforcement_ENFORCEMENT_UNSPECIFIED
			case !changed:
			case !isOfHold(record):
				return errors.Join(j.beginChanges(tx, m), tx.MoveOn())
			case !machine.Held(m) || machine.Unconfirmed(m):
				return errHoldGone
			}
			return nil
		})
	})
}

func (j *nodeJob) beginChanges(tx Tx, m *storev1.Machine) error {
	err := machine.Meet(tx, m, j.seen)
	if j.suspended = machine.Held(m) && !compilesHold(j.target.record, m.GetHold()); j.suspended {
		m.Hold.Suspended = suilv1.Enforcement_ENFORCEMENT_UNFINISHED_APPLY
	}
	noteApply(m, j.target.record)
	if !m.GetPlacement().GetApplied() { // Any other keeps its labels until a whole apply has succeeded.
		err = errors.Join(err, machine.Place(tx, m, machine.NodeOf(j.target.node), j.seen))
	}
	return err
}

func compilesHold(record *storev1.Run, hold *storev1.Hold) bool {
	return record.GetInfo().GetRevision() == hold.GetRevision() && record.GetLookedUp() == hold.GetLookedUp() && record.GetBuiltins() == hold.GetBuiltins()
}

func noteApply(m *storev1.Machine, record *storev1.Run) {
	if order := orderOf(record); order >= m.GetLastApply().GetOrder() {
		m.LastApply = &storev1.LastApply{RunId: record.GetInfo().GetId(), Revision: record.GetInfo().GetRevision(), Order: order}
	}
}

// recordSuccess notes that an apply has converged a machine. A whole apply also holds it there.
func (j *nodeJob) recordSuccess(tx Tx, node *storev1.RunNode, report *suilv1.Report) error {
	record := j.target.record
	if !j.target.isDesiredState() {
		return nil
	}
	return machine.Update(tx, j.name, func(m *storev1.Machine) (err error) {
		hold := proto.CloneOf(m.GetHold())
		switch compiled := hold.GetCompiled(); {
		case len(record.GetInfo().GetModules()) > 0:
			noteApply(m, record)
			return nil
		case !isOfHold(record):
			revision := record.GetInfo().GetRevision()
			hold = &storev1.Hold{Revision: revision, LookedUp: record.GetLookedUp(), Builtins: record.GetBuiltins(), ReachedBy: revision}
			m.FailedRollout = false
			noteApply(m, record)
			err = errors.Join(
				machine.NoteConvergence(tx, m, revision, record.GetInfo().GetId()),
				machine.Place(tx, m, machine.NodeOf(j.target.node), j.seen),
				machine.Meet(tx, m, j.seen),
			)
			if err == nil && j.memory != nil {
				err = putMemory(tx, m, *j.memory)
			}
		case hold == nil, compiled.GetDigest() == report.GetCatalogDigest() && compiled.GetVersion() == version.Number():
			return nil
		}
		if err == nil {
			hold.Compiled, err = machine.Compiled(tx, report.GetCatalogDigest(), node.GetCatalog(), j.seen.Facts)
		}
		return errors.Join(err, machine.SetHold(tx, m, hold))
	})
}

// recordEnd notes a confirmed hold or a failed rollout, and raises an event if the run has left the machine unenforced.
func recordEnd(tx Tx, row *suilv1.ConvergenceRun, report *suilv1.Report) error {
	record, err := tx.BriefRun(row.GetExternalRef())
	if err != nil {
		return err
	}
	return machine.Update(tx, row.GetNode(), func(m *storev1.Machine) error {
		if isOfHold(record) && machine.Unconfirmed(m) && findsHold(report) {
			machine.Confirm(m, record.GetInfo().GetStartedAt().AsTime())
		}
		if record.GetAutomatic() && blamesChange(row.GetFailure(), m.GetLastApply().GetRunId() == row.GetExternalRef()) {
			m.FailedRollout = true
		}
		return machine.Announce(tx, m)
	})
}

// blamesChange reports whether a failure may be the revision's doing.
func blamesChange(failure *suilv1.Failure, changed bool) bool {
	switch failure.GetReason() {
	case suilv1.FailureReason_FAILURE_REASON_UNSPECIFIED, suilv1.FailureReason_FAILURE_REASON_UNREACHABLE:
		return false
	case suilv1.FailureReason_FAILURE_REASON_INTERRUPTED:
		return changed
	}
	return true
}
