package converge

import (
	"slices"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/resource/kind"
)

// step is operations that run in a row, each only if the one before succeeded.
// Its members, usually just one, share its fate.
type step struct {
	members    []*resource
	operations []execclient.Operation
	// needs holds the earlier steps of the stage that must succeed first.
	needs   []int
	set     kind.Set
	guarded bool
}

func newStep(res *resource, diff kind.Diff, needs []int, guarded bool) *step {
	s := &step{members: []*resource{res}, needs: needs, set: diff.Set, guarded: guarded}
	for _, op := range diff.Operations {
		s.operations = append(s.operations, execclient.Operation{Operation: op, Content: diff.Contents[op.GetChangePath().GetFile().GetSha256()]})
	}
	return s
}

// absorb takes on the members and needs of a step whose operations it has joined.
// Its own index is at.
func (s *step) absorb(next *step, at int) {
	s.members = append(s.members, next.members...)
	s.guarded = s.guarded || next.guarded
	for _, i := range next.needs {
		if i < at && !slices.Contains(s.needs, i) {
			s.needs = append(s.needs, i)
		}
	}
}

func (s *step) inSet() bool { return s.set.SetValidator != nil }

// joinSet takes on the operations of a neighbour with the same validator.
func (s *step) joinSet(next *step) bool {
	if !s.inSet() || !s.set.Equal(next.set) {
		return false
	}
	if !s.joinWrite(next) {
		s.operations = append(s.operations, next.operations...)
	}
	return true
}

// transaction returns the step's package transaction, if that is all it is.
func (s *step) transaction() *executorv1.ChangePackages {
	if len(s.operations) != 1 {
		return nil
	}
	return s.operations[0].GetChangePackages()
}

// joinTransaction makes a neighbouring package a part of the same transaction.
func (s *step) joinTransaction(next *step) bool {
	first, second := s.transaction(), next.transaction()
	if first == nil || second == nil || (next.members[0].apart && next.members[0].Module != s.members[0].Module) {
		return false
	}
	first.Changes = append(first.Changes, second.GetChanges()...)
	first.SuppressUnits = slices.Compact(slices.Sorted(slices.Values(slices.Concat(first.GetSuppressUnits(), second.GetSuppressUnits()))))
	return true
}

// writeTo returns the step's last write of text to a path, if it has one.
func (s *step) writeTo(path string) *executorv1.ChangePath {
	for _, op := range slices.Backward(s.operations) {
		if change := op.GetChangePath(); change.GetPath() == path && change.GetFile() != nil && !change.GetFile().GetStreamed() {
			return change
		}
	}
	return nil
}

// joinWrite folds an edit into the write that it started from.
func (s *step) joinWrite(next *step) bool {
	edit := next.operations[0].GetChangePath()
	write := s.writeTo(edit.GetPath())
	if write == nil || !kind.IsEdit(next.members[0].desired) || !s.set.Equal(next.set) {
		return false
	}
	content, validator := edit.GetFile(), write.GetFile().GetValidator()
	if content.GetValidator() == nil {
		content.Validator = validator
	} else if validator != nil && !proto.Equal(validator, content.GetValidator()) {
		return false
	}
	write.Becomes = edit.GetBecomes()
	return true
}

// wrapped returns the step's operations, inside their set if they have one.
func (s *step) wrapped() []execclient.Operation {
	if !s.inSet() {
		return s.operations
	}
	validator := &executorv1.Command{Argv: s.set.SetValidator}
	begin := new(executorv1.BeginSet)
	if s.set.TolerateErrors {
		begin.Baseline = validator
	}
	return slices.Concat(
		[]execclient.Operation{{Operation: &executorv1.Operation{Kind: &executorv1.Operation_BeginSet{BeginSet: begin}}}},
		s.operations,
		[]execclient.Operation{{Operation: &executorv1.Operation{Kind: &executorv1.Operation_EndSet{EndSet: &executorv1.EndSet{Validator: validator}}}}},
	)
}
