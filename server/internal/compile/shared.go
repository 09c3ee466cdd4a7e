package compile

import (
	"sync"

	"go.starlark.net/starlark"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

const (
	// A list of this many items may well be a lookup's answer that every node has.
	shareFrom = 16
	// When so many items are shared, all are forgotten.
	shareLimit = 1 << 16
)

// sharedLists converts config for showing. Each long list is converted once,
// since a copy for each node would cost the square of the fleet's size. The zero
// value is ready, and safe for concurrent use.
type sharedLists struct {
	mu        sync.Mutex
	converted map[*starlark.List]*suilv1.Value
	items     int
}

// toProto is [sandbox.ToProto] for a frozen value. Its result must not be changed.
func (s *sharedLists) toProto(v starlark.Value) (*suilv1.Value, error) {
	if list, ok := v.(*starlark.List); ok && list.Len() >= shareFrom {
		return s.list(list)
	}
	mapping, ok := v.(starlark.IterableMapping)
	if !ok {
		return sandbox.ToProto(v)
	}
	m := &suilv1.ValueMap{}
	for key, member := range starlark.Entries(mapping) {
		if member == starlark.None {
			continue
		}
		value, err := s.toProto(member)
		if err != nil {
			return nil, err
		}
		name, _ := starlark.AsString(key) // The keys of config are text.
		m.Entries = append(m.Entries, &suilv1.Entry{Key: name, Value: value})
	}
	return &suilv1.Value{Kind: &suilv1.Value_MapValue{MapValue: m}}, nil
}

func (s *sharedLists) list(list *starlark.List) (*suilv1.Value, error) {
	s.mu.Lock()
	value := s.converted[list]
	s.mu.Unlock()
	if value != nil {
		return value, nil
	}
	value, err := sandbox.ToProto(list)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.converted == nil || s.items > shareLimit {
		s.converted, s.items = map[*starlark.List]*suilv1.Value{}, 0
	}
	s.converted[list] = value
	s.items += list.Len()
	return value, nil
}
