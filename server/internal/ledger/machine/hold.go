package machine

import (
	"errors"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/version"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// Compiled keeps a stored catalogue, and the facts that it was compiled from, for a hold.
// The result must be given to [SetHold].
func Compiled(tx store.ContentTx, digest, catalog string, facts *suilv1.Facts) (*storev1.Compiled, error) {
	facts = proto.CloneOf(facts)
	facts.CollectedAt = nil // So that equal facts are stored once.
	sum, err := store.PutMessage(tx, facts)
	return &storev1.Compiled{Digest: digest, Catalog: catalog, Facts: sum, Version: version.Number()}, errors.Join(err, tx.RetainContent(catalog))
}

// SetHold replaces a machine's hold. Nil removes it.
func SetHold(tx store.ContentTx, m *storev1.Machine, hold *storev1.Hold) error {
	old := m.GetHold().GetCompiled()
	m.Hold = hold
	return release(tx, old.GetCatalog(), old.GetFacts())
}

// Held reports whether a machine is known to be at its hold, drift aside.
func Held(m *storev1.Machine) bool {
	return m.GetHold() != nil && m.GetHold().GetSuspended() == suilv1.Enforcement_ENFORCEMENT_UNSPECIFIED
}

// Retire is for a node that has left the site, perhaps only because its file is missing for a moment.
// It loses its schedule and, if it is drained, its place under limits. Its pauses and its hold stay.
func Retire(tx store.ClaimTx, m *storev1.Machine) error {
	if !m.GetRetired() {
		unconfirm(m, time.Now()) // So a repair that has yet to change it does not.
	}
	m.Retired, m.Appointment, m.Announced = true, nil, suilv1.Enforcement_ENFORCEMENT_UNSPECIFIED
	if Drained(m) {
		return tx.DeleteDrained(m.GetNode())
	}
	return nil
}

// Return is for a retired node that is in the site again. Its machine may have been managed
// under another name meanwhile, so an audit has to confirm its hold.
func Return(tx Tx, m *storev1.Machine, n *site.Node) (err error) {
	m.Retired = false
	unconfirm(m, time.Now())
	if m.GetIdentity() == nil { // Nothing could tell that the name now means another machine.
		err = SetHold(tx, m, nil)
	}
	if Drained(m) {
		err = errors.Join(err, tx.PutClaim(&storev1.Claim{Drained: m.GetNode(), Role: n.Role, Groups: n.Groups, Labels: n.Labels}))
	}
	return err
}

// SuspendAll is for a store that was restored from a backup. The machines may have been taken
// to later revisions since, so neither a hold nor a run that the store knows may be applied again.
func SuspendAll(tx Tx) error {
	all, err := All(tx)
	unknown := &storev1.LastApply{Order: ledgerrow.NewID()}
	for _, m := range all {
		if m.LastApply = unknown; m.GetHold() != nil {
			m.Hold.Suspended = suilv1.Enforcement_ENFORCEMENT_RESTORED
		}
		err = errors.Join(err, Announce(tx, m), tx.PutMachine(m))
	}
	return err
}

// Unconfirmed reports whether an audit has to find a machine at its hold before that is restored.
func Unconfirmed(m *storev1.Machine) bool { return m.GetHold().GetUnconfirmedSince() != nil }

// UnconfirmAll makes every hold unconfirmed. It raises no event, since most machines will be found at theirs.
func UnconfirmAll(tx store.MachineTx, now time.Time) error {
	all, err := All(tx)
	for _, m := range all {
		if m.GetHold() != nil {
			unconfirm(m, now)
			err = errors.Join(err, tx.PutMachine(m))
		}
	}
	return err
}

func unconfirm(m *storev1.Machine, now time.Time) {
	if m.GetHold() != nil {
		m.Hold.UnconfirmedSince = timestamppb.New(now)
	}
}

// Confirm notes that an audit, which started at some time, has found a machine at its hold.
func Confirm(m *storev1.Machine, started time.Time) {
	if Unconfirmed(m) && !started.Before(m.GetHold().GetUnconfirmedSince().AsTime()) {
		m.Hold.UnconfirmedSince = nil
	}
}

// Enforcement says whether the schedule repairs a machine's drift and, if not, why not.
func Enforcement(m *storev1.Machine, now time.Time) (_ suilv1.Enforcement, why string) {
	hold, pauses := m.GetHold(), Pauses(m, now)
	switch {
	case m.GetAppointment() == nil:
		return suilv1.Enforcement_ENFORCEMENT_UNSCHEDULED, "it has no schedule"
	case m.GetAppointment().GetAuditOnly():
		return suilv1.Enforcement_ENFORCEMENT_AUDIT_MODE, "its schedule's mode only reports drift"
	case len(pauses) > 0:
		return suilv1.Enforcement_ENFORCEMENT_PAUSED, DescribePauses(pauses)
	case hold == nil:
		return suilv1.Enforcement_ENFORCEMENT_NEVER_APPLIED, "no whole apply has succeeded on it"
	case hold.GetSuspended() == suilv1.Enforcement_ENFORCEMENT_RESTORED:
		return hold.GetSuspended(), "the store was restored to an earlier state; push the site again, and then apply"
	case !Held(m):
		return hold.GetSuspended(), "an apply has changed it or is doing so, and no whole apply has succeeded since"
	case hold.GetObstacle() != suilv1.Enforcement_ENFORCEMENT_UNSPECIFIED:
		return hold.GetObstacle(), hold.GetObstacleDetail()
	case Unconfirmed(m):
		return suilv1.Enforcement_ENFORCEMENT_UNCONFIRMED, "the server was down, its store was rolled back or the node was out of the site, and no audit has found it at its held revision since; if it differs, apply to it"
	case hold.GetLimitFull():
		return suilv1.Enforcement_ENFORCEMENT_LIMIT_FULL, "drained nodes fill a limit that it is under; return one of them to service"
	}
	return suilv1.Enforcement_ENFORCEMENT_ON, ""
}

// Announce raises an event if a machine should be enforced and is not, once for each
// reason. The caller must put the record.
func Announce(tx events.Tx, m *storev1.Machine) error {
	enforcement, why := Enforcement(m, time.Now())
	if enforcement == m.GetAnnounced() {
		return nil
	}
	switch m.Announced = enforcement; enforcement {
	case suilv1.Enforcement_ENFORCEMENT_ON, suilv1.Enforcement_ENFORCEMENT_UNSCHEDULED, suilv1.Enforcement_ENFORCEMENT_AUDIT_MODE:
		return nil
	}
	return events.NotEnforced(tx, m.GetNode(), enforcement, why)
}
