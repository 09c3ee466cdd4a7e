package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"google.golang.org/protobuf/proto"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

type pagedRequest interface {
	proto.Message
	GetPageSize() int32
	GetPageToken() string
}

var errPageToken = fault.Invalid.Errorf("the page token did not come from this list")

// paged returns the page that a request asks for, and the token of the next page. A
// token is the key of the last item returned, so nothing is repeated or skipped if the
// list grows between calls.
func paged[T any](req pagedRequest, keyOf func(T) string, list func(store.Page[string]) ([]T, error)) ([]T, string, error) {
	after, err := pageStart(req)
	if err != nil {
		return nil, "", err
	}
	if req.GetPageSize() < 0 {
		return nil, "", fault.Invalid.Errorf("the page size is negative")
	}
	size := min(cmp.Or(int(req.GetPageSize()), defaultPageSize), maxPageSize)
	items, err := list(store.Page[string]{After: after, Limit: size + 1})
	if err != nil || len(items) <= size {
		return items, "", err
	}
	return items[:size], pageToken(req, keyOf(items[size-1])), nil
}

// pageToken puts a checksum before a key, so that a made-up token or one of another list is refused.
func pageToken(req pagedRequest, key string) string {
	sum := crc32.ChecksumIEEE([]byte(string(proto.MessageName(req)) + key))
	return base64.RawURLEncoding.EncodeToString(append(binary.BigEndian.AppendUint32(nil, sum), key...))
}

// pageStart returns the key in a request's token, if it has one.
func pageStart(req pagedRequest) (string, error) {
	if req.GetPageToken() == "" {
		return "", nil
	}
	token, err := base64.RawURLEncoding.DecodeString(req.GetPageToken())
	if err != nil || len(token) < crc32.Size || pageToken(req, string(token[crc32.Size:])) != req.GetPageToken() {
		return "", errPageToken
	}
	return string(token[crc32.Size:]), nil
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
