package importer

import (
	"errors"
	"math"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// record is one machine's run in terms that all formats share.
type record struct {
	identity string // distinguishes this run from the machine's other runs
	node     string
	job      string
	revision string
	trigger  suilv1.Trigger

	// ignored says that it is sound, but tells nothing of the machine's state, and makes no row.
	ignored bool

	started, finished time.Time

	noop    bool
	changed bool // or, in a dry run, would change
	failed  bool
	applied bool // the report shows a real change, so it is no dry run
	// mayBeDry says that a dry run would have given the same report.
	mayBeDry bool

	counts    *counts // nil where the tool does not count
	resources []resource
}

type counts struct{ total, changed, failed int }

type resource struct {
	kind, name string
	outcome    suilv1.Outcome // CHANGED in a dry run too
}

// outcomeOf returns the outcome of one resource. A failure takes precedence over a change.
func outcomeOf(failed, changed, skipped bool) suilv1.Outcome {
	switch {
	case failed:
		return suilv1.Outcome_OUTCOME_FAILED
	case changed:
		return suilv1.Outcome_OUTCOME_CHANGED
	case skipped:
		return suilv1.Outcome_OUTCOME_SKIPPED
	}
	return suilv1.Outcome_OUTCOME_UNCHANGED
}

// countResources sets the counts and the status, for a format that lists every resource.
func (r *record) countResources() {
	r.counts = &counts{total: len(r.resources)}
	for _, res := range r.resources {
		switch res.outcome {
		case suilv1.Outcome_OUTCOME_CHANGED:
			r.counts.changed++
			r.changed = true
		case suilv1.Outcome_OUTCOME_FAILED:
			r.counts.failed++
			r.failed = true
		}
	}
}

func (r record) check() error {
	if r.started.Unix() <= 0 || r.finished.UTC().Year() > 9999 {
		return errors.New("a run has no plausible time")
	}
	if r.finished.Before(r.started) {
		return errors.New("a run ends before it starts")
	}
	if c := r.counts; c != nil {
		if min(c.total, c.changed, c.failed) < 0 || c.total > math.MaxInt32 || c.changed > c.total-c.failed {
			return errors.New("a run's counts do not add up")
		}
	}
	return nil
}

func (r record) status() suilv1.ConvergenceStatus {
	switch {
	case r.failed:
		return suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED
	case !r.changed:
		return suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED
	case r.noop:
		return suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP
	}
	return suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED
}

func (r record) row(tool suilv1.Tool) *suilv1.ConvergenceRun {
	row := &suilv1.ConvergenceRun{
		Node:           r.node,
		Tool:           tool,
		Trigger:        r.trigger,
		ConfigRevision: r.revision,
		Noop:           r.noop,
		StartedAt:      timestamppb.New(r.started),
		FinishedAt:     timestamppb.New(r.finished),
		Status:         r.status(),
		ExternalRef:    r.job,
	}
	if c := r.counts; c != nil {
		row.ResourcesTotal = new(int32(c.total))
		row.ResourcesChanged = new(int32(c.changed))
		row.ResourcesFailed = new(int32(c.failed))
	}
	return row
}

func (r record) report() *suilv1.Report {
	report := &suilv1.Report{Node: r.node, Status: r.status()}
	for _, res := range r.resources {
		result := &suilv1.ResourceResult{Id: &suilv1.ResourceId{Kind: res.kind, Name: res.name}, Outcome: res.outcome}
		if res.outcome == suilv1.Outcome_OUTCOME_CHANGED {
			result.Cause = suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE
			if r.noop {
				result.Outcome = suilv1.Outcome_OUTCOME_WOULD_CHANGE
			}
		}
		report.Resources = append(report.Resources, result)
	}
	return report
}

func seconds(s float64) time.Duration {
	return time.Duration(s * float64(time.Second))
}

// parseTime reads RFC 3339, or a time as Ruby writes it in text or in YAML.
func parseTime(s string) (t time.Time, err error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 UTC", "2006-01-02 15:04:05 Z07:00"} {
		if t, err = time.Parse(layout, s); err == nil {
			break
		}
	}
	return t, err
}
