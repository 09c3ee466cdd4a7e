package kv

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

const (
	summaries       table = "summary"          // node, tool
	inventories     table = "inventory"        // sum
	changes         table = "changes"          // start, row
	changesByNode   table = "changes by node"  // node, start, row -> start, row
	changesOfDrift  table = "changes of drift" // start, row -> start, row
	activities      table = "activity"         // hour
	usages          table = "usage"            // period, node
	unmeteredUsages table = "unmetered usage"  // period, node -> period, node
	usageEvents     table = "usage event"      // period, node
	imports         table = "import"           // the importer's key
)

// summaryKey sorts by the node's name. A key made by text would sort by the name's length first.
func summaryKey(node string, tool suilv1.Tool) key { return key(node + "\x00").number(int64(tool)) }

func (t *Tx) Summary(node string, tool suilv1.Tool) (*storev1.Summary, error) {
	return get[storev1.Summary](t, summaries, summaryKey(node, tool))
}

func (t *Tx) Summaries(page store.Page[string]) (found []*storev1.Summary, _ error) {
	machines, last := 0, page.After
	for _, value := range t.ascending(summaries, nil, summaryKey(page.After, math.MaxInt32)) {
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

func (t *Tx) Inventory(sum string) (*storev1.Inventory, error) {
	return get[storev1.Inventory](t, inventories, key(sum))
}

func (t *Tx) PutInventory(inventory *storev1.Inventory) (string, error) {
	content, err := store.Encode(inventory)
	if err != nil || t.has(inventories, key(content.Sum)) {
		return content.Sum, err
	}
	return content.Sum, t.put(inventories, key(content.Sum), inventory)
}

func (t *Tx) HasImport(k string) (bool, error) { return t.has(imports, key(k)), nil }

func (t *Tx) PutImport(k string) error { return t.putBytes(imports, key(k), nil) }

// byStart extends a key by a row's start time and id.
func (k key) byStart(row *suilv1.ConvergenceRun) key {
	return k.number(row.GetStartedAt().AsTime().UnixMicro()).last(row.GetId())
}

func (t *Tx) PutChanges(c *suilv1.RunChanges) error {
	k := key(nil).byStart(c.GetRun())
	return errors.Join(
		t.put(changes, k, c),
		t.putBytes(changesByNode, text(c.GetRun().GetNode()).byStart(c.GetRun()), k),
		t.indexIf(changesOfDrift, k, k, c.GetDrift() != suilv1.DriftKind_DRIFT_KIND_UNSPECIFIED),
	)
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
		return t.through(t.descending(changesByNode, prefix, before), changes), nil
	case q.Drift:
		return t.through(t.descending(changesOfDrift, nil, before), changes), nil
	}
	return t.descending(changes, nil, before), nil
}

func periodKey(start time.Time) key { return key(nil).number(start.Unix()) }

func (t *Tx) Activity(hour time.Time) (*suilv1.Activity, error) {
	return get[suilv1.Activity](t, activities, periodKey(hour))
}

func (t *Tx) ActivitySince(hour time.Time) ([]*suilv1.Activity, error) {
	return list[suilv1.Activity](t.tables.Scan(string(activities), periodKey(hour), nil, false), math.MaxInt)
}

func (t *Tx) PutActivity(a *suilv1.Activity) error {
	return t.put(activities, periodKey(a.GetStart().AsTime()), a)
}

func usageKey(u *storev1.Usage) key { return periodKey(u.GetPeriodStart().AsTime()).last(u.GetNode()) }

func (t *Tx) Usage(period time.Time, node string) (*storev1.Usage, error) {
	return get[storev1.Usage](t, usages, periodKey(period).last(node))
}

func (t *Tx) PeriodUsage(period time.Time) ([]*storev1.Usage, error) {
	return list[storev1.Usage](t.ascending(usages, periodKey(period), nil), math.MaxInt)
}

func (t *Tx) UnmeteredUsage(before time.Time, limit int) ([]*storev1.Usage, error) {
	return list[storev1.Usage](t.through(t.tables.Scan(string(unmeteredUsages), nil, periodKey(before), false), usages), limit)
}

func (t *Tx) PutUsage(u *storev1.Usage) error {
	k := usageKey(u)
	unmetered := u.GetEventId() == ""
	if err := errors.Join(t.put(usages, k, u), t.indexIf(unmeteredUsages, k, k, unmetered)); err != nil || unmetered {
		return err
	}
	return t.WriteUsageEvent(u)
}

// PutRow stores only what every database can hold: times are cut to the microsecond,
// and NUL in text is replaced.
func (t *Tx) PutRow(row *suilv1.ConvergenceRun) error {
	if err := ledgerrow.Validate(row); err != nil {
		return err
	}
	if row.GetAccountId() != t.account.String() {
		return fmt.Errorf("%w: it belongs to another account", ledgerrow.ErrInvalid)
	}
	row = proto.CloneOf(row)
	makePortable(row.ProtoReflect())
	stored, err := t.Row(row.GetId())
	if err == nil {
		err = ledgerrow.ValidateEdit(stored, row)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return t.WriteRow(row)
}

func (t *Tx) DeleteRow(id string) error {
	row, err := t.Row(id)
	if err != nil {
		return err
	}
	k := key(nil).byStart(row)
	return errors.Join(t.EraseRow(row), t.delete(changes, k), t.delete(changesByNode, text(row.GetNode()).byStart(row)), t.delete(changesOfDrift, k))
}

func makePortable(m protoreflect.Message) {
	if at, ok := m.Interface().(*timestamppb.Timestamp); ok {
		at.Nanos -= at.GetNanos() % 1000
	}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch field.Kind() {
		case protoreflect.StringKind:
			m.Set(field, protoreflect.ValueOfString(strings.ReplaceAll(value.String(), "\x00", "\uFFFD")))
		case protoreflect.MessageKind:
			makePortable(value.Message())
		}
		return true
	})
}
