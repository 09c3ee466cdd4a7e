package converge

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
)

const (
	undecided       = suilv1.Outcome_OUTCOME_UNSPECIFIED
	unchanged       = suilv1.Outcome_OUTCOME_UNCHANGED
	wouldChange     = suilv1.Outcome_OUTCOME_WOULD_CHANGE
	knownAfterApply = suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY
	changed         = suilv1.Outcome_OUTCOME_CHANGED
	failed          = suilv1.Outcome_OUTCOME_FAILED
	skipped         = suilv1.Outcome_OUTCOME_SKIPPED
	reverted        = suilv1.Outcome_OUTCOME_REVERTED
	unknown         = suilv1.Outcome_OUTCOME_UNKNOWN
)

// progress is all that changes about a resource during a run.
type progress struct {
	result

	// applied says that an earlier pass of this run has changed it, as it is now declared.
	applied bool
	// made holds the changes that it has had in this pass, if it was reopened afterwards.
	made []*suilv1.Change

	// beforeBoot says that the node has rebooted since it was changed.
	beforeBoot bool

	// The planner sets these.
	overwrites string                  // see [planner.overwrites]
	losses     map[string]kind.Version // see [kind.Losses]
	links      map[string]string       // see [kind.Diff.Links]
	hasWork    bool                    // the forecast has it change, or cannot tell
	endsStage  bool                    // the forecast has it make a change with side effects
	writes     []kind.Write            // see [kind.Writes]
	removes    map[string]bool         // the paths that its operations remove
	footprints [][]*kind.Applied       // one for each time that it was applied in this pass: see [kind.Tracing.Footprint]
	recheck    bool                    // see [kind.Diff.Recheck]
	covers     string                  // see [kind.Covers]
	displaces  []string                // see [kind.Diff.Placeholders]

	// unseen holds those of its losses that the approved plan did not see. The approval sets it.
	unseen map[string]bool

	// Sending operations sets these.
	touched   bool // it was changed, or may have been
	risk      risk // how its change is guarded
	undoable  bool // the executor can undo that change
	unsettled bool // its change is guarded, and awaits the guard's verdict
	apart     bool // it may not share a batch with other modules
}

// result is what will be reported of a resource. Its text is not redacted yet.
type result struct {
	outcome   suilv1.Outcome
	message   string
	changes   []*suilv1.Change
	cause     suilv1.ChangeCause
	notes     []string
	takeovers []*suilv1.Takeover
	atBoot    string // see [kind.Diff.AtBoot]
	// unabridged is the message with what it withholds, if it withholds anything.
	unabridged string
	// failsForNow says that a forecast has it fail, unless another change mends that.
	failsForNow bool
	// rehearsed says that its trial passed, on the paths that it reads as they will be.
	rehearsed bool
	// ownWords says that the message is a refusal of Suil's, which quotes neither the node nor an attribute.
	ownWords bool
	// took is set once its operations have run.
	took   *durationpb.Duration
	output *transcript
	// deferred says that it is a reboot which is due, and stays owed.
	deferred bool
	// unverified says that it failed only when the node was observed at the end.
	unverified bool
}

// mayHaveChanged reports whether the resource's operations were sent, and have not been undone.
func (res *resource) mayHaveChanged() bool { return res.touched && !res.is(reverted) }

func (r *result) is(outcomes ...suilv1.Outcome) bool { return slices.Contains(outcomes, r.outcome) }

// converged reports whether the resource is, as far as is known, as it should be.
func (r *result) converged() bool { return r.is(unchanged, changed) }

func (r *result) set(outcome suilv1.Outcome, message string) {
	r.outcome, r.message, r.unabridged, r.ownWords = outcome, message, "", false
}

func (r *result) fail(err error) {
	r.set(failed, fault.Text(err))
	_, r.ownWords = errors.AsType[runError](err)
}

// skip drops what the resource would have changed. The blocker may be nil.
func (r *result) skip(blocker *resource) {
	*r = result{outcome: skipped, message: "not tried"}
	if blocker != nil && blocker.is(failed) {
		r.message = blocker.id.String() + " failed"
	} else if blocker != nil && blocker.is(reverted) {
		r.message = blocker.id.String() + " was undone"
	}
}

// with returns the resources that have one of the outcomes.
func (rs resources) with(outcomes ...suilv1.Outcome) resources {
	return rs.where(func(res *resource) bool { return res.is(outcomes...) })
}

func (rs resources) some(outcomes ...suilv1.Outcome) bool {
	return slices.ContainsFunc(rs, func(res *resource) bool { return res.is(outcomes...) })
}

// reset makes the resources undecided again.
func (rs resources) reset() {
	for _, res := range rs {
		res.result = result{}
	}
}

func (rs resources) skipUndecided() {
	for _, res := range rs.with(undecided) {
		res.skip(nil)
	}
}

// withBlockers yields each of a run's resources with the earlier one whose
// failure skips it, or nil. An outcome set in the loop counts for later resources.
func (rs resources) withBlockers() iter.Seq2[*resource, *resource] {
	return func(yield func(res, blocker *resource) bool) {
		passedOn := make(resources, len(rs))
		for _, res := range rs {
			var blocker *resource
			for _, earlier := range res.after {
				blocker = cmp.Or(blocker, passedOn[earlier.index])
			}
			if !yield(res, blocker) {
				return
			}
			if blocker != nil || res.is(failed, reverted, unknown, skipped) {
				passedOn[res.index] = cmp.Or(blocker, res)
			}
		}
	}
}
