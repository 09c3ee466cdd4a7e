package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

// Diff compares two redacted catalogues, either of which may be nil. It lists
// the newer one's resources in order, then those that only the older one has.
func Diff(older, newer *suilv1.Catalog) []*suilv1.ResourceDiff {
	was, is := byID(older), byID(newer)
	oldPlace, newPlace := places(older, is), places(newer, was)
	var diffs []*suilv1.ResourceDiff
	for _, r := range newer.GetResources() {
		id := kind.IDOf(r.GetId())
		d := &suilv1.ResourceDiff{Id: r.GetId(), Kind: suilv1.DiffKind_DIFF_KIND_MODIFIED, Changes: changes(was[id], r)}
		if oldPlace[id] != newPlace[id] {
			d.Changes = append(d.Changes, &suilv1.Change{Attribute: "order", Before: oldPlace[id], After: newPlace[id]})
		}
		if was[id] == nil {
			d.Kind = suilv1.DiffKind_DIFF_KIND_ADDED
		}
		if was[id] == nil || d.Changes != nil {
			diffs = append(diffs, d)
		}
	}
	for _, r := range older.GetResources() {
		if is[kind.IDOf(r.GetId())] == nil {
			diffs = append(diffs, &suilv1.ResourceDiff{Id: r.GetId(), Kind: suilv1.DiffKind_DIFF_KIND_REMOVED})
		}
	}
	return diffs
}

func byID(c *suilv1.Catalog) map[kind.ID]*suilv1.Resource {
	resources := make(map[kind.ID]*suilv1.Resource, len(c.GetResources()))
	for _, r := range c.GetResources() {
		resources[kind.IDOf(r.GetId())] = r
	}
	return resources
}

// places says which resource each one follows, counting only those that are in shared too.
func places(c *suilv1.Catalog, shared map[kind.ID]*suilv1.Resource) map[kind.ID]string {
	places, place := map[kind.ID]string{}, "first"
	for _, r := range c.GetResources() {
		if id := kind.IDOf(r.GetId()); shared[id] != nil {
			places[id], place = place, "after "+id.String()
		}
	}
	return places
}

func changes(older, newer *suilv1.Resource) (changes []*suilv1.Change) {
	var names []string
	was, is := make(map[string]*suilv1.Value), make(map[string]*suilv1.Value)
	for _, e := range fields(newer) {
		names, is[e.GetKey()] = append(names, e.GetKey()), e.GetValue()
	}
	for _, e := range fields(older) {
		if was[e.GetKey()] = e.GetValue(); !slices.Contains(names, e.GetKey()) {
			names = append(names, e.GetKey())
		}
	}
	for _, name := range names {
		switch before, after := was[name], is[name]; {
		case proto.Equal(before, after):
		case before.GetSecretDigest() != "" || after.GetSecretDigest() != "":
			changes = append(changes, &suilv1.Change{Attribute: name, Sensitive: true})
		case strings.Contains(before.GetStringValue()+after.GetStringValue(), "\n") && before.GetBytesValue() == nil && after.GetBytesValue() == nil:
			changes = append(changes, &suilv1.Change{Attribute: name, Diff: udiff.Unified("before", "after", Format(before), Format(after))})
		default:
			changes = append(changes, &suilv1.Change{Attribute: name, Before: Format(before), After: Format(after)})
		}
	}
	return changes
}

// fields returns a resource's attributes, followed by its edges and its options in the same form.
func fields(r *suilv1.Resource) []*suilv1.Entry {
	fields := slices.Clone(r.GetAttributes())
	add := func(name, text string) {
		if text != "" {
			fields = append(fields, &suilv1.Entry{Key: name, Value: &suilv1.Value{Kind: &suilv1.Value_StringValue{StringValue: text}}})
		}
	}
	add("requires", list(r.GetRequires()))
	add("refresh_on", list(r.GetRefreshOn()))
	add("reload_on", list(r.GetReloadOn()))
	if r.GetGuard() {
		add("guard", "true")
	}
	add("tags", strings.Join(r.GetTags(), ", "))
	if r.GetKeep() {
		add("keep", "true")
	}
	return fields
}

func list(ids []*suilv1.ResourceId) string {
	var names []string
	for _, id := range ids {
		names = append(names, kind.IDOf(id).String())
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// Format returns text as it is, and any other value on one line. Values that
// differ give different results, unless only their types do.
func Format(v *suilv1.Value) string {
	if text, ok := v.GetKind().(*suilv1.Value_StringValue); ok {
		return text.StringValue
	}
	return phrase.Literal(v, strconv.Quote, func(v *suilv1.Value) string {
		if bytes, ok := v.GetKind().(*suilv1.Value_BytesValue); ok {
			return fmt.Sprintf("(%d bytes, %s)", len(bytes.BytesValue), secret.Digester{}.Digest(string(bytes.BytesValue)))
		}
		return v.GetSecretDigest()
	})
}

// FirstDifference returns a resource that only one of two redacted catalogues has, or
// whose attributes differ, or nil. It ignores what does not end up on the node: the
// order, the edges, and what is guarded, tagged, kept or shown.
func FirstDifference(a, b *suilv1.Catalog) *suilv1.ResourceId {
	inA, inB := byID(a), byID(b)
	for _, r := range slices.Concat(a.GetResources(), b.GetResources()) {
		x, y := inA[kind.IDOf(r.GetId())], inB[kind.IDOf(r.GetId())]
		if x == nil || y == nil || !SameAttributes(x, y) {
			return r.GetId()
		}
	}
	return nil
}

// SameAttributes reports whether two redacted resources ask the same of a node.
func SameAttributes(a, b *suilv1.Resource) bool {
	attributes := func(r *suilv1.Resource) map[string]*suilv1.Value {
		values := map[string]*suilv1.Value{}
		for _, attribute := range r.GetAttributes() {
			values[attribute.GetKey()] = attribute.GetValue()
		}
		delete(values, "sensitive")
		return values
	}
	return maps.EqualFunc(attributes(a), attributes(b), func(v, w *suilv1.Value) bool { return proto.Equal(v, w) })
}
