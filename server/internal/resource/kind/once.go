package kind

import (
	"reflect"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// NewOnce is [Kind.New] for a catalogue that is applied once, where a command needs no condition.
func (k Kind) NewOnce(name string, attributes []*suilv1.Entry, sources Sources) (Resource, error) {
	r, err := k.New(name, attributes, sources)
	if err == nil || k.goType != reflect.TypeFor[Command]() {
		return r, err
	}
	// If a condition is all that it lacks, it passes with one lent to it.
	lent := &suilv1.Entry{Key: "on_refresh", Value: &suilv1.Value{Kind: &suilv1.Value_BoolValue{BoolValue: true}}}
	if r, err = k.New(name, append(slices.Clip(attributes), lent), sources); err == nil {
		r.(*Command).OnRefresh = false
	}
	return r, err
}
