package api

import (
	"errors"
	"slices"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestOnlyAListsOwnPageTokensAreAccepted(t *testing.T) {
	items, itself := []string{"a", "b", "c"}, func(item string) string { return item }
	_, next, _ := pagedSlice(&suilv1.ListRunsRequest{PageSize: 1}, itself, items)
	if rest, _, err := pagedSlice(&suilv1.ListRunsRequest{PageToken: next}, itself, items); err != nil || !slices.Equal(rest, items[1:]) {
		t.Errorf("its own token gave %q, %v", rest, err)
	}
	_, other, _ := pagedSlice(&suilv1.ListNodesRequest{PageSize: 1}, itself, items)
	for _, token := range []string{"nonsense", "AA", "!", next[:len(next)-1], other} {
		if _, _, err := pagedSlice(&suilv1.ListRunsRequest{PageToken: token}, itself, items); !errors.Is(err, errPageToken) {
			t.Errorf("%q gave %v", token, err)
		}
	}
}
