package api

import (
	"cmp"
	"context"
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

var errPageToken = fault.Invalid.Errorf("the page token did not come from this list")

// paged returns the page that a request asks for, and the token of the next page. A
// token is the key of the last item returned, so nothing is repeated or skipped if the
// list grows between calls.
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

// pagedRecords is like paged, and runs list in a transaction.
func pagedRecords[T any](ctx context.Context, s store.Store, req pagedRequest, keyOf func(T) string,
	list func(store.Reader, store.Page[string]) ([]T, error),
) ([]T, string, error) {
	return paged(req, keyOf, func(page store.Page[string]) ([]T, error) {
		return store.Get(ctx, s, func(r store.Reader) ([]T, error) { return list(r, page) })
	})
}

// pagedSlice is like paged, for a slice that is sorted by key.
func pagedSlice[T any](req pagedRequest, keyOf func(T) string, items []T) ([]T, string, error) {
	return paged(req, keyOf, func(page store.Page[string]) ([]T, error) {
		start, found := slices.BinarySearchFunc(items, page.After, func(item T, key string) int { return cmp.Compare(keyOf(item), key) })
		if found {
			start++
		}
		return items[start:min(start+page.Limit, len(items))], nil
	})
}
