package ledger

import (
	"crypto/sha256"
	"fmt"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/ledger/importer"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// lookBack is how many rows are searched for the real run before a late one.
const lookBack = 1000

// baselineAfter returns the config revision that a run leaves its machine known
// to match, or "" for none. It reports false for a run that touched nothing.
func baselineAfter(row *suilv1.ConvergenceRun) (revision string, touched bool) {
	switch {
	case row.GetNoop() || !ledgerrow.Reached(row) || row.GetAction() != "":
		return "", false
	case failed(row) || row.GetPartial() || row.GetConfigRevision() == importer.UnknownRevision:
		return "", true
	}
	return row.GetConfigRevision(), true
}

// baseline returns the config revision that the machine matched before this run.
func (r *recorder) baseline() (string, error) {
	if !r.late {
		return r.summary.GetBaseline(), nil
	}
	const batch = 20
	page := store.Page[string]{After: r.row.GetId(), Limit: batch}
	for range lookBack / batch {
		rows, err := r.tx.MachineRows(r.row.GetResourceId(), page)
		if err != nil || len(rows) == 0 {
			return "", err
		}
		for _, row := range rows {
			if revision, touched := baselineAfter(row); touched && row.GetTool() == r.row.GetTool() {
				return revision, nil
			}
		}
		page.After = rows[len(rows)-1].GetId()
	}
	return "", nil
}

// sameIntent reports whether the site asks the same of the machine as at the baseline.
func (r *recorder) sameIntent() bool {
	intent := r.report.GetIntentDigest()
	return intent != "" && intent == r.summary.GetBaselineIntent()
}

// changes returns the resources that the run did not find as they should be, and
// says whether that is drift.
func (r *recorder) changes() (*suilv1.RunChanges, error) {
	c := &suilv1.RunChanges{Run: r.row}
	for _, result := range r.report.GetResources() {
		switch result.GetOutcome() {
		case suilv1.Outcome_OUTCOME_UNCHANGED, suilv1.Outcome_OUTCOME_SKIPPED, suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY:
			continue
		}
		change := &suilv1.ResourceChange{Id: result.GetId(), Outcome: result.GetOutcome(), Cause: r.cause(result), Kind: phrase.KindOf(result)}
		for _, difference := range result.GetChanges() {
			change.Attributes = append(change.Attributes, difference.GetAttribute())
		}
		c.Resources = append(c.Resources, change)
	}
	if r.differs(c) {
		baseline, err := r.baseline()
		if err != nil {
			return nil, err
		}
		if r.sameIntent() || baseline == r.row.GetConfigRevision() && !r.row.GetPartial() {
			c.Drift = driftKind(r.row)
		}
	}
	if !r.shouldIndex(c) {
		return c, nil
	}
	paths := r.paths()
	for _, change := range c.GetResources() {
		change.Path = paths[kind.IDOf(change.GetId())]
	}
	return c, nil
}

// cause returns why a resource changed, or would. A certificate that has expired and that the
// run leaves so is no longer merely due: it differs.
func (r *recorder) cause(result *suilv1.ResourceResult) suilv1.ChangeCause {
	if r.row.GetNoop() && result.GetCause() == suilv1.ChangeCause_CHANGE_CAUSE_RENEWAL && slices.ContainsFunc(result.GetChanges(), kind.Lapsed) {
		return suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE
	}
	return result.GetCause()
}

// differs reports whether a successful run found its machine different,
// and not merely owed a restart or an upgrade.
func (r *recorder) differs(c *suilv1.RunChanges) bool {
	switch {
	case failed(r.row), r.row.GetAction() != "", r.row.GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED:
		return false
	case r.row.GetTool() != suilv1.Tool_TOOL_SUIL:
		return true // It may name no resource, and gives no cause.
	}
	return len(Drifted(c)) > 0
}

func driftKind(row *suilv1.ConvergenceRun) suilv1.DriftKind {
	switch {
	case row.GetNoop():
		return suilv1.DriftKind_DRIFT_KIND_FOUND
	case scheduled(row):
		return suilv1.DriftKind_DRIFT_KIND_CORRECTED
	}
	return suilv1.DriftKind_DRIFT_KIND_CORRECTED_ON_DEMAND
}

// Drifted returns the resources that differed themselves, as opposed to those
// that were only refreshed or upgraded.
func Drifted(c *suilv1.RunChanges) []*suilv1.ResourceChange {
	return slices.DeleteFunc(slices.Clone(c.GetResources()), func(change *suilv1.ResourceChange) bool {
		return change.GetCause() != suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE
	})
}

// shouldIndex picks the real runs that did something, and the audits that found
// other drift than the audit before them did.
func (r *recorder) shouldIndex(c *suilv1.RunChanges) bool {
	if r.row.GetNoop() {
		return scheduled(r.row) && c.GetDrift() == suilv1.DriftKind_DRIFT_KIND_FOUND && (r.late || fingerprint(c) != r.summary.GetFound())
	}
	return len(c.GetResources()) > 0 || c.GetDrift() != suilv1.DriftKind_DRIFT_KIND_UNSPECIFIED
}

// fingerprint is stored in summaries, so its text must stay as it is.
func fingerprint(c *suilv1.RunChanges) string {
	hash := sha256.New()
	for _, change := range Drifted(c) {
		fmt.Fprintf(hash, "{%q %q} %q\n", change.GetId().GetKind(), change.GetId().GetName(), change.GetAttributes())
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
