package api

import (
	"cmp"
	"encoding/base64"
	"slices"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

type pagedRequest interface {
	GetPageSize() int32
	GetPageToken() string
}

var errPageToken = fault.Invalid.Errorf("the page token is not one that this list gave")

// paged returns the page that a request asks for, and the token of the next. A
// token is the key of the last item given, so a list that grows meanwhile
// repeats and skips nothing.
func paged[T any](req pagedRequest, keyOf func(T) string, list func(store.Page[string]) ([]T, error)) ([]T, string, error) {
	after, err := base64.RawURLEncoding.DecodeString(req.GetPageToken())
	if err != nil {
		return nil, "", errPageToken
	}
	if req.GetPageSize() < 0 {
		return nil, "", fault.Invalid.Errorf("the page size is negative")
	}
	size := min(cmp.Or(int(req.GetPageSize()), defaultPageSize), maxPageSize)
	items, err := list(store.Page[string]{After: string(after), Limit: size + 1})
	if err != nil || len(items) <= size {
		return items, "", err
	}
	return items[:size], base64.RawURLEncoding.EncodeToString([]byte(keyOf(items[size-1]))), nil
}

// pagedSlice is paged for items that are at hand, sorted by key.
func pagedSlice[T any](req pagedRequest, keyOf func(T) string, items []T) ([]T, string, error) {
	return paged(req, keyOf, func(page store.Page[string]) ([]T, error) {
		start, found := slices.BinarySearchFunc(items, page.After, func(item T, key string) int { return cmp.Compare(keyOf(item), key) })
		if found {
			start++
		}
		return items[start:min(start+page.Limit, len(items))], nil
	})
}
