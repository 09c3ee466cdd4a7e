package view

import (
	"maps"
	"slices"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

// Results collects what a run did or would do, and apart from that what failed. The zero value is ready to use.
type Results struct {
	Changes, Failures Grouping
	// failed has, by node and resource, each failed result's message as its node's failure would give it.
	failed map[string]map[string]string
}

// SetResult records a resource's result, in place of an earlier one.
func (f *Results) SetResult(node string, r *suilv1.ResourceResult) {
	f.Withdraw(node, r.GetId())
	if r.GetOutcome() != suilv1.Outcome_OUTCOME_FAILED {
		f.Changes.SetResult(node, r)
		return
	}
	if f.failed == nil {
		f.failed = map[string]map[string]string{}
	}
	if f.failed[node] == nil {
		f.failed[node] = map[string]string{}
	}
	f.failed[node][phrase.Resource(r.GetId())] = asFailure(r)
	f.Failures.SetResult(node, r)
}

// Withdraw removes any result of a resource.
func (f *Results) Withdraw(node string, resource *suilv1.ResourceId) {
	id := phrase.Resource(resource)
	f.Changes.Set(node, id, nil)
	if _, ok := f.failed[node][id]; ok {
		delete(f.failed[node], id)
		f.Failures.Set(node, id, nil)
	}
}

// SetEnd records how a node ended, after its results. It leaves out a failure that one of those has told.
func (f *Results) SetEnd(node *suilv1.RunNode) {
	name, failure := node.GetNode(), node.GetRow().GetFailure()
	f.Changes.setSettings(name, node.GetSettings())
	told := slices.Contains(slices.Collect(maps.Values(f.failed[name])), failureText(failure))
	if failure != nil && !told {
		f.Failures.SetFailure(name, failure)
	}
}

// Lines returns the changes, and then the failures.
func (f *Results) Lines(w Width) []styled.Line {
	return append(f.Changes.Lines(w), f.Failures.Lines(w)...)
}

// asFailure returns the [failureText] of a node that failed for nothing but this result.
func asFailure(r *suilv1.ResourceResult) string {
	return phrase.Resource(r.GetId()) + ": " + r.GetMessage()
}

func failureText(f *suilv1.Failure) string { return fault.Format(f.GetMessage(), f.GetHint()) }
