package accounts

import (
	"context"
	"errors"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// ObserveUser answers a UserProbe.
func ObserveUser(ctx context.Context, probe *executorv1.UserProbe) (*executorv1.UserState, error) {
	user, err := LookupUser(ctx, probe.GetName())
	if errors.Is(err, ErrUnknown) {
		return &executorv1.UserState{}, nil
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
	if state.Groups, err = localGroups(user.Name); err != nil {
		return nil, err
	}
	if probe.GetPassword() {
		if state.PasswordHash, err = passwordHash(user.Name); err != nil {
			return nil, err
		}
	}
	return state, nil
}

// ObserveGroup answers a GroupProbe.
func ObserveGroup(ctx context.Context, probe *executorv1.GroupProbe) (*executorv1.GroupState, error) {
	group, err := LookupGroup(ctx, probe.GetName())
	if errors.Is(err, ErrUnknown) {
		return &executorv1.GroupState{}, nil
	} else if err != nil {
		return nil, err
	}
	return &executorv1.GroupState{Exists: true, Directory: group.Directory, Gid: group.GID, Members: group.Members}, nil
}

func localGroups(user string) ([]string, error) {
	entries, err := group().entries()
	var names []string
	for _, fields := range entries {
		if slices.Contains(members(fields), user) {
			names = append(names, fields[0])
		}
	}
	return names, err
}

// passwordHash looks in /etc/shadow, then, as login does, in /etc/passwd.
func passwordHash(user string) ([]byte, error) {
	for _, db := range []database{shadow(), passwd()} {
		entries, err := db.entries()
		if err != nil {
			return nil, err
		}
		for _, fields := range entries {
			if fields[0] == user {
				return []byte(fields[1]), nil
			}
		}
	}
	return nil, nil
}
