package yamltree

import (
	"slices"

	"google.golang.org/protobuf/proto"
)

// Equal reports whether two values say the same, wherever and however they were written.
func Equal(a, b *Value) bool {
	if a == nil || b == nil {
		return a == b
	}
	sameEntry := func(x, y Entry) bool { return x.Key == y.Key && Equal(x.Value, y.Value) }
	return a.Kind == b.Kind && a.Tag == b.Tag && a.Text == b.Text &&
		(a.Quoted == b.Quoted && a.declared == b.declared || proto.Equal(a.Guess(), b.Guess())) &&
		slices.EqualFunc(a.Items, b.Items, Equal) && slices.EqualFunc(a.Entries, b.Entries, sameEntry)
}

// Identical is stricter than [Equal]: it reports whether two values differ only in their
// positions, so that every schema reads them alike.
func Identical(a, b *Value) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	sameEntry := func(x, y Entry) bool { return x.Key == y.Key && Identical(x.Value, y.Value) }
	return a.Kind == b.Kind && a.Tag == b.Tag && a.Text == b.Text && a.Quoted == b.Quoted && a.declared == b.declared &&
		a.Unmatched == b.Unmatched && a.Changes == b.Changes && slices.Equal(a.Frame, b.Frame) &&
		slices.EqualFunc(a.Items, b.Items, Identical) && slices.EqualFunc(a.Entries, b.Entries, sameEntry)
}
