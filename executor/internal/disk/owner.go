package disk

import (
	"context"
	"errors"
	"strconv"

	"suil.dev/suil/executor/internal/accounts"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Owner returns the numbers of an owner and a group.
func Owner(ctx context.Context, probe *executorv1.OwnerProbe) (*executorv1.OwnerState, error) {
	uid, userErr := number(probe.GetOwner(), func(name string) (uint32, error) {
		user, err := accounts.LookupUser(ctx, name)
		return user.UID, err
	})
	gid, groupErr := number(probe.GetGroup(), func(name string) (uint32, error) {
		group, err := accounts.LookupGroup(ctx, name)
		return group.GID, err
	})
	return &executorv1.OwnerState{Uid: uid, Gid: gid}, errors.Join(userErr, groupErr)
}

// number returns an account's id, or nil if it is unknown. A numeric name needs no account, since the
// files of containers often have none.
func number(account string, lookUp func(string) (uint32, error)) (*uint32, error) {
	if account == "" {
		return nil, nil
	}
	if n, err := strconv.ParseUint(account, 10, 32); err == nil {
		return new(uint32(n)), nil
	}
	n, err := lookUp(account)
	if errors.Is(err, accounts.ErrUnknown) {
		return nil, nil
	}
	return &n, err
}
