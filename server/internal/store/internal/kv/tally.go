package kv

import (
	"errors"
	"iter"
	"math"
	"time"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	summaries       table = "summary"          // node, tool
	inventories     table = "inventory"        // sum
	changes         table = "changes"          // start, row
	changesByNode   table = "changes by node"  // node, start, row -> start, row
	changesOfDrift  table = "changes of drift" // start, row -> start, row
	usages          table = "usage"            // period, node
	unmeteredUsages table = "unmetered usage"  // period, node -> period, node
	usageEvents     table = "usage event"      // period, node
	imports         table = "import"           // the importer's key
)

// summaryKey sorts by name, which a key made with text does not.
func summaryKey(node string, tool suilv1.Tool) key { return key(node + "\x00").number(int64(tool)) }

func (t *Tx) Summary(node string, tool suilv1.Tool) (*storev1.Summary, error) {
	return get[storev1.Summary](t, summaries, summaryKey(node, tool))
}

func (t *Tx) Summaries(page store.Page[string]) (found []*storev1.Summary, _ error) {
	machines, last := 0, page.After
	for _, value := range t.rising(summaries, nil, summaryKey(page.After, math.MaxInt32)) {
		s, err := decode[storev1.Summary](value)
		if err != nil {
			return nil, err
		}
		if s.GetNode() != last {
			machines, last = machines+1, s.GetNode()
		}
		if machines > page.Limit {
			break
		}
		found = append(found, s)
	}
	return found, nil
}

func (t *Tx) PutSummary(s *storev1.Summary) error {
	return t.put(summaries, summaryKey(s.GetNode(), s.GetTool()), s)
}

// putBySum stores a record once, however often it is given.
func (t *Tx) putBySum(name table, record proto.Message) (sum string, err error) {
	content, err := store.Encode(record)
	if err != nil || t.has(name, key(content.Sum)) {
		return content.Sum, err
	}
	return content.Sum, t.put(name, key(content.Sum), record)
}

func (t *Tx) Inventory(sum string) (*storev1.Inventory, error) {
	return get[storev1.Inventory](t, inventories, key(sum))
}

func (t *Tx) PutInventory(inventory *storev1.Inventory) (string, error) {
	return t.putBySum(inventories, inventory)
}

func (t *Tx) HasImport(k string) (bool, error) { return t.has(imports, key(k)), nil }

func (t *Tx) PutImport(k string) error { return t.putBytes(imports, key(k), nil) }

// byStart extends a key by a row's place in time.
func (k key) byStart(row *suilv1.ConvergenceRun) key {
	return k.number(row.GetStartedAt().AsTime().UnixMicro()).last(row.GetId())
}

func (t *Tx) PutChanges(c *suilv1.RunChanges) error {
	k := key(nil).byStart(c.GetRun())
	if c.GetDrift() != suilv1.DriftKind_DRIFT_KIND_UNSPECIFIED {
		if err := t.putBytes(changesOfDrift, k, k); err != nil {
			return err
		}
	}
	return errors.Join(t.putBytes(changesByNode, text(c.GetRun().GetNode()).byStart(c.GetRun()), k), t.put(changes, k, c))
}

func (t *Tx) Changes(q store.ChangeQuery) iter.Seq2[*suilv1.RunChanges, error] {
	return func(yield func(*suilv1.RunChanges, error) bool) {
		from, err := t.changeEntries(q)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, value := range from {
			if !yield(decode[suilv1.RunChanges](value)) {
				return
			}
		}
	}
}

func (t *Tx) changeEntries(q store.ChangeQuery) (entries, error) {
	var prefix, before key
	if q.Node != "" {
		prefix = text(q.Node)
	}
	if q.After != "" {
		row, err := t.Row(q.After)
		if err != nil {
			return nil, err
		}
		before = prefix.byStart(row)
	}
	switch {
	case q.Node != "":
		return t.through(t.falling(changesByNode, prefix, before), changes), nil
	case q.Drift:
		return t.through(t.falling(changesOfDrift, nil, before), changes), nil
	}
	return t.falling(changes, nil, before), nil
}

func periodKey(start time.Time) key { return key(nil).number(start.Unix()) }

func usageKey(u *storev1.Usage) key { return periodKey(u.GetPeriodStart().AsTime()).last(u.GetNode()) }

func (t *Tx) Usage(period time.Time, node string) (*storev1.Usage, error) {
	return get[storev1.Usage](t, usages, periodKey(period).last(node))
}

func (t *Tx) PeriodUsage(period time.Time) ([]*storev1.Usage, error) {
	return list[storev1.Usage](t.rising(usages, periodKey(period), nil), math.MaxInt)
}

func (t *Tx) UnmeteredUsage(before time.Time, limit int) ([]*storev1.Usage, error) {
	return list[storev1.Usage](t.through(t.tables.Scan(string(unmeteredUsages), nil, periodKey(before), false), usages), limit)
}

func (t *Tx) PutUsage(u *storev1.Usage) error {
	k := usageKey(u)
	if err := t.put(usages, k, u); err != nil {
		return err
	}
	if u.GetEventId() == "" {
		return t.putBytes(unmeteredUsages, k, k)
	}
	return errors.Join(t.delete(unmeteredUsages, k), t.WriteUsageEvent(u))
}

func (l tableLedger) Rows(page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	return list[suilv1.ConvergenceRun](l.t.falling(rows, nil, key(nil).after(page.After)), page.Limit)
}

func (l tableLedger) WriteUsageEvent(u *storev1.Usage) error {
	return l.t.put(usageEvents, usageKey(u), u)
}

func (l tableLedger) UsageEvents(period time.Time) (n int, _ error) {
	for range l.t.rising(usageEvents, periodKey(period), nil) {
		n++
	}
	return n, nil
}

func (t *Tx) Standings(nodes []string) (map[string]*storev1.Standing, error) {
	return byName[storev1.Standing](t.named(standings, nodes))
}

// byName returns the records of a table whose keys are names.
func byName[M any, P message[M]](from entries) (map[string]P, error) {
	all := map[string]P{}
	for name, value := range from {
		record, err := decode[M, P](value)
		if err != nil {
			return nil, err
		}
		all[string(name)] = record
	}
	return all, nil
}
