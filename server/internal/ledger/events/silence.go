package events

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// silenceBatch is how many machines one transaction announces.
const silenceBatch = 200

// AnnounceSilences raises an event for each of the machines that has newly gone stale.
// No transaction causes that, so the server calls this at intervals.
func AnnounceSilences(ctx context.Context, s store.Store, machines []*suilv1.Machine) error {
	// Most silences are known already, and should not cost a commit.
	fresh, err := store.Get(ctx, s, func(r store.Reader) ([]*suilv1.Machine, error) { return unannounced(r, machines) })
	if err != nil {
		return err
	}
	for some := range slices.Chunk(fresh, silenceBatch) {
		err := s.Update(ctx, func(tx store.Tx) error {
			still, err := unannounced(tx, some)
			for _, machine := range still {
				err = errors.Join(err, tx.PutSilence(machine.GetName(), silenceOf(machine.GetLastSuccessAt())), add(tx, stale(machine)))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// silenceOf names a machine's silence by the success before it. A later one's name
// sorts higher, so that a server with an older view cannot announce one again.
func silenceOf(lastSuccess *timestamppb.Timestamp) string {
	return lastSuccess.AsTime().Format("2006-01-02 15:04:05.000000")
}

// over follows the name of a silence that has ended. It still sorts below any later one.
const over = " over"

// endSilence reports whether a row is the first success since its machine was announced as stale.
func endSilence(tx Tx, finished Row) (bool, error) {
	node, before, after := finished.Row.GetNode(), silenceOf(finished.Before.SucceededAt), silenceOf(finished.After.SucceededAt)
	if after == before {
		return false, nil
	}
	last, err := store.Optional(tx.Silence(node))
	if err != nil || last < before || last >= after || strings.HasSuffix(last, over) {
		return false, err
	}
	return true, tx.PutSilence(node, last+over)
}

func unannounced(r store.FleetEventReader, machines []*suilv1.Machine) (fresh []*suilv1.Machine, _ error) {
	for _, machine := range machines {
		if !machine.GetStale() {
			continue
		}
		last, err := store.Optional(r.Silence(machine.GetName()))
		if err != nil {
			return nil, err
		}
		if silenceOf(machine.GetLastSuccessAt()) > last {
			fresh = append(fresh, machine)
		}
	}
	return fresh, nil
}

func stale(machine *suilv1.Machine) *suilv1.FleetEvent {
	event := &suilv1.FleetEvent{Type: Stale, Node: machine.GetName(), Labels: machine.GetLabels(), Message: "no successful run yet", LastSuccessAt: machine.GetLastSuccessAt()}
	if at := machine.GetLastSuccessAt(); at != nil {
		event.Message = "no successful run since " + at.AsTime().Format(time.RFC3339)
	}
	return event
}
