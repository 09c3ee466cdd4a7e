package compile

import (
	"github.com/maypok86/otter/v2"
	"go.starlark.net/starlark"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

const (
	// A list of this many items may be the result of a lookup that every node has.
	shareFrom = 16
	// shareLimit is how many items the cached lists have in all.
	shareLimit = 1 << 18
)

// sharedLists converts config for display. Each long list is converted once,
// since a copy for each node would cost the square of the fleet's size.
type sharedLists struct {
	cache *otter.Cache[*starlark.List, *suilv1.Value]
}

func newSharedLists() sharedLists {
	return sharedLists{otter.Must(&otter.Options[*starlark.List, *suilv1.Value]{
		MaximumWeight: shareLimit,
		Weigher:       func(list *starlark.List, _ *suilv1.Value) uint32 { return uint32(list.Len()) },
	})}
}

// toProto is [sandbox.ToProto] for a frozen value. Its result must not be changed.
func (s sharedLists) toProto(v starlark.Value, nones sandbox.Nones) (*suilv1.Value, error) {
	if list, ok := v.(*starlark.List); ok && list.Len() >= shareFrom {
		return s.list(list, nones)
	}
	if mapping, ok := v.(starlark.IterableMapping); ok {
		return nones.MapToProto(mapping, func(item starlark.Value) (*suilv1.Value, error) { return s.toProto(item, nones) })
	}
	return nones.ToProto(v)
}

func (s sharedLists) list(list *starlark.List, nones sandbox.Nones) (*suilv1.Value, error) {
	if value, ok := s.cache.GetIfPresent(list); ok {
		return value, nil
	}
	value, err := nones.ToProto(list)
	if err == nil {
		s.cache.Set(list, value)
	}
	return value, err
}
