package accounts

import (
	"cmp"
	"context"
	"errors"
	"path"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Observer answers the probes of one exchange. Its zero value is ready to use.
type Observer struct{ surveyed *executorv1.Numbers }

// User answers a UserProbe.
func (o *Observer) User(ctx context.Context, probe *executorv1.UserProbe) (*executorv1.UserState, error) {
	user, err := LookupUser(ctx, probe.GetName())
	if errors.Is(err, ErrUnknown) {
		if !probe.GetWanted() {
			return &executorv1.UserState{}, nil
		}
		numbers, err := o.numbers()
		home := observeHome(cmp.Or(probe.GetHome(), defaultHome(probe.GetName())), true)
		return &executorv1.UserState{Numbers: numbers, WantedHome: home}, err
	} else if err != nil {
		return nil, err
	}
	state := &executorv1.UserState{
		Exists:    true,
		Directory: user.Directory,
		Uid:       user.UID,
		Gid:       user.GID,
		Group:     GroupName(ctx, user.GID),
		Comment:   []byte(user.Comment),
		Home:      []byte(user.Home),
		Shell:     []byte(user.Shell),
	}
	if home := cmp.Or(probe.GetHome(), user.Home); probe.GetWanted() && !user.Directory && path.IsAbs(home) {
		state.WantedHome = observeHome(home, home != user.Home)
	}
	if state.Groups, err = readerOf(ctx).localGroups(user.Name); err != nil {
		return nil, err
	}
	if probe.GetPassword() {
		if state.PasswordHash, err = readerOf(ctx).passwordHash(user.Name); err != nil {
			return nil, err
		}
	}
	return state, nil
}

// Group answers a GroupProbe.
func (o *Observer) Group(ctx context.Context, probe *executorv1.GroupProbe) (*executorv1.GroupState, error) {
	group, err := LookupGroup(ctx, probe.GetName())
	if errors.Is(err, ErrUnknown) {
		if !probe.GetNumbers() {
			return &executorv1.GroupState{}, nil
		}
		numbers, err := o.numbers()
		return &executorv1.GroupState{Numbers: numbers}, err
	} else if err != nil {
		return nil, err
	}
	return &executorv1.GroupState{Exists: true, Directory: group.Directory, Gid: group.GID, Members: group.Members}, nil
}
