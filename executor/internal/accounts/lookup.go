// Package accounts looks up users and groups, and removes users.
//
// A static binary cannot load the C library's name service modules, so an account that is not in
// /etc/passwd or /etc/group is looked up with getent.
package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"suil.dev/suil/executor/internal/tool"
)

const (
	directoryTimeout = 15 * time.Second
	getentNotFound   = 2
)

// ErrUnknown means that the node has no such user or group.
var ErrUnknown = errors.New("does not exist")

// A User is an entry of the passwd database.
type User struct {
	Name                 string
	UID, GID             uint32
	Comment, Home, Shell string
	Directory            bool // it is not in /etc/passwd
}

// A Group is an entry of the group database.
type Group struct {
	Name      string
	GID       uint32
	Members   []string
	Directory bool // it is not in /etc/group
}

// LookupUser finds a user by name or number.
func LookupUser(ctx context.Context, key string) (User, error) {
	fields, directory, err := readerOf(ctx).lookup(ctx, passwd(), key)
	if err != nil {
		return User{}, fmt.Errorf("user %q %w", key, err)
	}
	user, ok := parseUser(fields)
	if !ok {
		return User{}, fmt.Errorf("user %q has a damaged entry", key)
	}
	user.Directory = directory
	return user, nil
}

// LocalUsers returns the users that have a valid entry in /etc/passwd.
func LocalUsers() ([]User, error) {
	entries, err := passwd().entries()
	var users []User
	for _, fields := range entries {
		if user, ok := parseUser(fields); ok {
			users = append(users, user)
		}
	}
	return users, err
}

func parseUser(fields []string) (User, bool) {
	uid, uidOK := parseID(fields[2])
	gid, gidOK := parseID(fields[3])
	return User{Name: fields[0], UID: uid, GID: gid, Comment: fields[4], Home: fields[5], Shell: fields[6]}, uidOK && gidOK
}

// LookupGroup finds a group by name or number.
func LookupGroup(ctx context.Context, key string) (Group, error) {
	fields, directory, err := readerOf(ctx).lookup(ctx, group(), key)
	if err != nil {
		return Group{}, fmt.Errorf("group %q %w", key, err)
	}
	gid, ok := parseID(fields[2])
	if !ok {
		return Group{}, fmt.Errorf("group %q has a damaged entry", key)
	}
	return Group{Name: fields[0], GID: gid, Members: members(fields), Directory: directory}, nil
}

// UserName returns the name of the user with that number, or "".
func UserName(ctx context.Context, uid uint32) string {
	user, _ := LookupUser(ctx, formatID(uid))
	return user.Name
}

// GroupName returns the name of the group with that number, or "".
func GroupName(ctx context.Context, gid uint32) string {
	group, _ := LookupGroup(ctx, formatID(gid))
	return group.Name
}

// GroupIDs returns the groups that a login as user would have.
func GroupIDs(ctx context.Context, user User) ([]uint32, error) {
	line, err := getent(ctx, "initgroups", user.Name)
	if err != nil && !errors.Is(err, ErrUnknown) {
		return nil, fmt.Errorf("groups of %q %w", user.Name, err)
	}
	ids := []uint32{user.GID}
	for field := range strings.FieldsSeq(strings.TrimPrefix(line, user.Name)) {
		if gid, ok := parseID(field); ok && !slices.Contains(ids, gid) {
			ids = append(ids, gid)
		}
	}
	return ids, nil
}

func getent(ctx context.Context, database, key string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, directoryTimeout,
		fmt.Errorf("the directory gave no answer in %s", directoryTimeout))
	defer cancel()
	out, err := tool.Command("getent", "--", database, key).Output(ctx)
	switch {
	case tool.Exited(err, getentNotFound), errors.Is(err, tool.ErrMissing):
		return "", ErrUnknown
	case err != nil:
		return "", fmt.Errorf("cannot be looked up: %w", err)
	}
	line, _, _ := strings.Cut(string(out), "\n")
	return line, nil
}

func members(groupFields []string) []string {
	return strings.FieldsFunc(groupFields[3], func(r rune) bool { return r == ',' })
}

func parseID(text string) (uint32, bool) {
	id, err := strconv.ParseUint(text, 10, 32)
	return uint32(id), err == nil
}

func formatID(id uint32) string { return strconv.FormatUint(uint64(id), 10) }
