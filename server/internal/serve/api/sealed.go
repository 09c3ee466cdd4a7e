package api

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// unseal takes the sealed part out of each result, since no client can open it. With show,
// it puts what that held in place of what was withheld.
func (s services) unseal(ctx context.Context, show bool, results ...*suilv1.ResourceResult) error {
	for _, result := range results {
		sealed := result.GetSealed()
		if sealed == nil {
			continue
		}
		if result.Sealed = nil; !show {
			continue
		}
		key, err := s.Engine.StoreKey(ctx)
		if err != nil {
			return err
		}
		var whole suilv1.ResourceResult
		plaintext, err := key.Open(sealed)
		if err == nil {
			err = proto.Unmarshal(plaintext, &whole)
		}
		if err != nil {
			result.Notes = append(result.Notes, fmt.Sprintf("store.key does not open what was withheld: %v", err))
			continue
		}
		if len(whole.GetChanges()) > 0 {
			result.Changes = nil
		}
		if len(whole.GetNotes()) > 0 {
			result.Notes = nil
		}
		proto.Merge(result, &whole)
	}
	return nil
}
