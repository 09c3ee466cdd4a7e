package machine

import (
	"errors"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/store"
)

// maxConvergences is how many revisions a record remembers.
const maxConvergences = 100

// Convergences returns the revisions that whole applies have converged a machine to, oldest first.
func Convergences(r store.ContentReader, m *storev1.Machine) ([]*storev1.Convergence, error) {
	if m.GetConvergences() != "" {
		var list storev1.Convergences
		err := store.Decode(r, m.GetConvergences(), &list)
		return list.GetConvergences(), err
	}
	if m.GetHold() != nil { // An older format kept no more.
		return []*storev1.Convergence{{Revision: m.GetHold().GetRevision()}}, nil
	}
	return nil, nil
}

// NoteConvergence records that a whole apply has converged a machine. It must come before the new hold.
func NoteConvergence(tx store.ContentTx, m *storev1.Machine, revision, run string) error {
	list, err := Convergences(tx, m)
	if err != nil || m.GetConvergences() != "" && list[len(list)-1].GetRevision() == revision {
		return err
	}
	list = slices.DeleteFunc(list, func(c *storev1.Convergence) bool { return c.GetRevision() == revision })
	list = append(list[max(0, len(list)-maxConvergences+1):], &storev1.Convergence{Revision: revision, RunId: run})
	sum, err := store.PutMessage(tx, &storev1.Convergences{Convergences: list})
	err = errors.Join(err, release(tx, m.GetConvergences()))
	m.Convergences = sum
	return err
}
