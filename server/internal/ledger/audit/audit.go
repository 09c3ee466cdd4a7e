// Package audit searches the trail of who did what, and words its entries about runs.
// Whatever makes a change writes its own entry, in the same transaction: see [store.Audit].
package audit

import (
	"slices"
	"strings"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

const (
	// batch is how many entries List reads at a time. One may name every node of a fleet.
	batch = 200
	// maxNodes is how many of an entry's nodes List returns. It searches all of them.
	maxNodes = 100
	// idSlack is more than the time in an entry's id can differ from the entry's own.
	idSlack = time.Minute
)

// List returns a page of the entries that a request asks for, newest first.
func List(r store.AuditReader, req *suilv1.ListAuditEntriesRequest, page store.Page[string]) ([]*suilv1.AuditEntry, error) {
	var oldest string
	if since := req.GetSince(); since != nil {
		oldest = ledgerrow.IDBound(since.AsTime().Add(-idSlack))
	}
	if until := req.GetUntil(); until != nil && page.After == "" {
		page.After = ledgerrow.IDBound(until.AsTime().Add(idSlack))
	}
	var found []*suilv1.AuditEntry
	for {
		entries, err := r.AuditEntries(store.Page[string]{After: page.After, Limit: batch})
		if err != nil || len(entries) == 0 {
			return found, err
		}
		for _, entry := range entries {
			if page.After = entry.GetId(); entry.GetId() < oldest {
				return found, nil
			}
			if !matches(entry, req) {
				continue
			}
			entry.Nodes = slices.Clone(entry.GetNodes()[:min(len(entry.GetNodes()), maxNodes)])
			if found = append(found, entry); len(found) == page.Limit {
				return found, nil
			}
		}
	}
}

func matches(entry *suilv1.AuditEntry, req *suilv1.ListAuditEntriesRequest) bool {
	at := entry.GetTime().AsTime()
	switch {
	case req.GetSince() != nil && at.Before(req.GetSince().AsTime()),
		req.GetUntil() != nil && !at.Before(req.GetUntil().AsTime()),
		req.GetActor() != "" && !isCalled(entry.GetActor(), req.GetActor()),
		len(req.GetActions()) > 0 && !slices.Contains(req.GetActions(), entry.GetAction()):
		return false
	}
	return mentions(entry, req.GetText())
}

func mentions(entry *suilv1.AuditEntry, text string) bool {
	return strings.Contains(entry.GetSubject(), text) || strings.Contains(entry.GetDetail(), text) ||
		slices.Contains(entry.GetNodes(), text) || slices.Contains(entry.GetEnvironments(), text) ||
		strings.HasPrefix(entry.GetRevision(), text) || strings.HasPrefix(entry.GetCommit(), text)
}

// isCalled reports whether name is the actor's, perhaps without "user:" or its token's number.
func isCalled(actor, name string) bool {
	base, _ := store.SplitActor(actor)
	return slices.ContainsFunc([]string{actor, base}, func(a string) bool { return a == name || a == "user:"+name })
}
