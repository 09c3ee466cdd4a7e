package inventory

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// vaulted is a variable's value, or a part of one, that is from a file encrypted as a whole.
type vaulted struct{ value any }

// mark returns a value as one that is from a vault file. Null hides nothing.
func mark(value any) any {
	if _, marked := value.(vaulted); marked || value == nil {
		return value
	}
	return vaulted{value}
}

// asMap returns the entries of a map, but not of a scalar that a listing writes as one.
func asMap(value any) (map[string]any, bool) {
	entries, isMap := value.(map[string]any)
	return entries, isMap && entries[unsafeKey] == nil && entries[vaultKey] == nil && entries[nonFiniteKey] == nil
}

// markChanges returns the entries of whole, with a mark on each part that public does not have.
// It looks into maps, since Ansible may be set to merge them.
func markChanges(whole, public map[string]any) map[string]any {
	marked := maps.Clone(whole)
	for key, value := range whole {
		entries, isMap := asMap(value)
		publicEntries, wasMap := asMap(public[key])
		if isMap && wasMap {
			marked[key] = markChanges(entries, publicEntries)
		} else if !reflect.DeepEqual(value, public[key]) {
			marked[key] = mark(value)
		}
	}
	return marked
}

// keyTree holds the keys that a vault sets, each with those of its map. Any other value has none.
type keyTree map[string]keyTree

// mark returns the entries with a mark on each part that the vault sets. It compares no values,
// since the vault may have changed after the entries were listed.
func (t keyTree) mark(entries map[string]any) map[string]any {
	marked := maps.Clone(entries)
	for key, below := range t {
		if inner, isMap := asMap(entries[key]); isMap && len(below) > 0 {
			marked[key] = below.mark(inner)
		} else if value, set := entries[key]; set {
			marked[key] = mark(value)
		}
	}
	return marked
}

// minCopied is the length of the shortest text of a vault that is not taken to be in another value by chance.
const minCopied = 6

// textsOf returns the texts in a value that are long enough to be recognised elsewhere.
func textsOf(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		if len(value) >= minCopied {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			texts = append(texts, textsOf(item)...)
		}
	case map[string]any:
		for _, entry := range value {
			texts = append(texts, textsOf(entry)...)
		}
	}
	return texts
}

// markCopies marks each variable that holds one of a vault's texts, as one that a plugin composed may.
// A connection variable is spared, since it would be lost whenever a vault names the same user or host.
func markCopies(vars variables, secrets []string) {
	isCopy := func(text string) bool {
		return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) })
	}
	for name, value := range vars {
		if !isConnection(name) && slices.ContainsFunc(textsOf(value), isCopy) {
			vars[name] = mark(value)
		}
	}
}
