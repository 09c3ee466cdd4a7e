package compile

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/resource/catalog"
)

const maxTags = 64 // in one declaration

// readTags returns the tags in a list, or the one that a string is.
func readTags(v starlark.Value) ([]string, error) {
	list, ok := v.(starlark.Sequence)
	if _, isMap := v.(starlark.Mapping); !ok || isMap {
		list = starlark.Tuple{v}
	}
	if list.Len() > maxTags {
		return nil, fmt.Errorf("got %d tags, want at most %d", list.Len(), maxTags)
	}
	var tags []string
	for item := range starlark.Elements(list) {
		tag, ok := starlark.AsString(item)
		if !ok {
			return nil, fmt.Errorf(`got %s, want a list of strings, such as ["cis-5.2.1"]`, item.Type())
		}
		if err := catalog.CheckTag(tag); err != nil {
			return nil, err
		}
		tags = append(tags, tag)
	}
	return tags, nil
}

// allTags returns the tags of all the resource's declarations, sorted.
func (r *resource) allTags() []string {
	var tags []string
	for _, d := range r.declarations {
		tags = append(tags, d.tags...)
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}
