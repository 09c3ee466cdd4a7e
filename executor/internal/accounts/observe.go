package accounts

import (
	"cmp"
	"context"
	"errors"
	"path"
	"time"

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
		uid := probe.GetUid()
		if uid == "" && home.GetDirectory() {
			uid = formatID(home.GetUid())
		}
		return &executorv1.UserState{Numbers: numbers, WantedHome: home, UidHolder: holder(ctx, passwd(), uid)}, err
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
		UidHolder: holder(ctx, passwd(), probe.GetUid()),
	}
	if home := cmp.Or(probe.GetHome(), user.Home); probe.GetWanted() && !user.Directory && path.IsAbs(home) {
		state.WantedHome = observeHome(home, home != user.Home)
	}
	if cmp.Or(probe.GetUid(), formatID(user.UID)) != formatID(user.UID) || cmp.Or(probe.GetHome(), user.Home) != user.Home {
		if pids := processes(user.UID); len(pids) > 0 {
			state.Process = int32(pids[0])
		}
	}
	if state.Groups, err = readerOf(ctx).localGroups(user.Name); err != nil {
		return nil, err
	}
	if probe.GetPassword() {
		if state.PasswordHash, err = readerOf(ctx).passwordHash(user.Name); err != nil {
			return nil, err
		}
	}
	if probe.GetAgeing() {
		state.Ageing, err = readerOf(ctx).ageing(user.Name, time.Now())
	}
	return state, err
}

// holder returns the name of the account that has a number, or "" if none is known to.
func holder(ctx context.Context, d database, number string) string {
	if number == "" {
		return ""
	}
	fields, _, err := readerOf(ctx).lookup(ctx, d, number)
	if err != nil {
		return ""
	}
	return fields[0]
}

// Group answers a GroupProbe.
func (o *Observer) Group(ctx context.Context, probe *executorv1.GroupProbe) (*executorv1.GroupState, error) {
	gidHolder := holder(ctx, group(), probe.GetGid())
	group, err := LookupGroup(ctx, probe.GetName())
	if errors.Is(err, ErrUnknown) {
		if !probe.GetNumbers() {
			return &executorv1.GroupState{GidHolder: gidHolder}, nil
		}
		numbers, err := o.numbers()
		return &executorv1.GroupState{Numbers: numbers}, err
	} else if err != nil {
		return nil, err
	}
	state := &executorv1.GroupState{Exists: true, Directory: group.Directory, Gid: group.GID, Members: group.Members, GidHolder: gidHolder}
	if !probe.GetPrimaryOf() {
		return state, nil
	}
	users, err := LocalUsers()
	for _, user := range users {
		if user.GID == group.GID {
			state.PrimaryOf = append(state.PrimaryOf, user.Name)
		}
	}
	return state, err
}
