package converge

import (
	"slices"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/resource/kind"
)

// step is operations that run in a row, each only if the one before succeeded.
// Its members, usually just one, all get the same outcome.
type step struct {
	position   int // in its stage
	members    resources
	operations []execclient.Operation
	// needs holds the earlier steps that must succeed first.
	needs []*step
	set   kind.Set
	risk  risk
	// reboot is set if the operations reboot the node.
	reboot *kind.Rebooting
	// guarding is set if the executor is to keep the means to undo the step.
	guarding *executorv1.Guarding
}

func newStep(res *resource, diff kind.Diff, position int, needs []*step, r risk) *step {
	s := &step{position: position, members: resources{res}, needs: needs, set: diff.Set, risk: r, reboot: diff.Reboot}
	for _, op := range diff.Operations {
		s.operations = append(s.operations, execclient.Operation{Operation: op, Contents: diff.Streams(op)})
	}
	return s
}

func (s *step) before(other *step) bool { return s.position < other.position }
func (s *step) inSet() bool             { return s.set.SetValidator != nil }
func (s *step) isBatch() bool           { return kind.Batches(s.members[0].desired) }
func (s *step) isCheck() bool           { return kind.IsCheck(s.members[0].desired) }

// lacks returns the steps before s that next needs and s does not.
func (s *step) lacks(next *step) []*step {
	return slices.DeleteFunc(slices.Clone(next.needs), func(need *step) bool { return !need.before(s) || slices.Contains(s.needs, need) })
}

// absorb takes on the members and needs of a step whose operations it has joined.
func (s *step) absorb(next *step) {
	s.members, s.needs, s.risk = append(s.members, next.members...), append(s.needs, s.lacks(next)...), max(s.risk, next.risk)
}

// joinSet takes on the operations of a neighbour with the same set validator.
func (s *step) joinSet(next *step) bool {
	if !s.inSet() || !s.set.Equal(next.set) {
		return false
	}
	if !s.joinWrite(next) {
		s.operations = append(s.operations, next.operations...)
	}
	return true
}

// joinBatch merges in the operation of a neighbour of the same kind, if the kind batches.
func (s *step) joinBatch(next *step) bool {
	first, res := s.members[0], next.members[0]
	if !s.isBatch() || res.id.Kind != first.id.Kind || res.apart && res.Module != first.Module {
		return false
	}
	kind.JoinBatch(res.desired, s.operations[0].Operation, next.operations[0].Operation)
	s.operations[0].Contents = append(s.operations[0].Contents, next.operations[0].Contents...)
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

// joinWrite merges an edit into the write that it started from, unless their validators differ.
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
