package accounts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// ReadOnce returns a context in which all lookups share one reading of each file. It
// suits one exchange of probes, and is not for concurrent use.
func ReadOnce(ctx context.Context) context.Context {
	return context.WithValue(ctx, readerKey{}, &reader{dir: "/etc"})
}

type readerKey struct{}

// readerOf returns the reader of ReadOnce, or else a new one.
func readerOf(ctx context.Context) *reader {
	if r, ok := ctx.Value(readerKey{}).(*reader); ok {
		return r
	}
	return &reader{dir: "/etc"}
}

// A reader reads and indexes each file of a folder when it is first needed.
type reader struct {
	dir    string
	tables map[database]table
	// memberships lists the local groups of each user, once that is asked for.
	memberships map[string][]string
}

// A database is a file of colon-separated fields in /etc, and getent's name for it.
type database struct {
	name   string
	fields int
}

func passwd() database { return database{"passwd", 7} }
func group() database  { return database{"group", 4} }
func shadow() database { return database{"shadow", 9} }

// A table is the well-formed lines of a database's file. Of two with one key, the first counts.
type table struct {
	entries          [][]string
	byName, byNumber map[string][]string
}

func (r *reader) table(d database) (table, error) {
	if t, ok := r.tables[d]; ok {
		return t, nil
	}
	text, err := os.ReadFile(r.dir + "/" + d.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return table{}, err
	}
	t := table{byName: make(map[string][]string), byNumber: make(map[string][]string)}
	for line := range strings.SplitSeq(string(text), "\n") {
		if fields := strings.Split(line, ":"); len(fields) == d.fields && !strings.HasPrefix(line, "#") {
			t.entries = append(t.entries, fields)
		}
	}
	for _, fields := range slices.Backward(t.entries) {
		t.byName[fields[0]], t.byNumber[fields[2]] = fields, fields
	}
	if r.tables == nil {
		r.tables = make(map[database]table)
	}
	r.tables[d] = t
	return t, nil
}

// entries returns the lines of the local file as it is now.
func (d database) entries() ([][]string, error) {
	local, err := (&reader{dir: "/etc"}).table(d)
	return local.entries, err
}

// lookup finds an entry by name or number, and reports whether it came from a directory service such
// as LDAP. Its errors are written to follow the key: `user "x" does not exist`.
func (r *reader) lookup(ctx context.Context, d database, key string) (fields []string, directory bool, err error) {
	local, err := r.table(d)
	if err != nil {
		return nil, false, fmt.Errorf("cannot be looked up: %w", err)
	}
	index := local.byName
	if _, numeric := parseID(key); numeric {
		index = local.byNumber
	}
	if fields, ok := index[key]; ok {
		return fields, false, nil
	}
	line, err := getent(ctx, d.name, key)
	if err != nil {
		return nil, false, err
	}
	if fields = strings.Split(line, ":"); len(fields) != d.fields {
		return nil, false, errors.New("has a damaged entry")
	}
	return fields, true, nil
}

// localGroups returns the groups that list a user as a member.
func (r *reader) localGroups(user string) ([]string, error) {
	if r.memberships == nil {
		local, err := r.table(group())
		if err != nil {
			return nil, err
		}
		r.memberships = make(map[string][]string)
		for _, fields := range local.entries {
			for _, member := range members(fields) {
				r.memberships[member] = append(r.memberships[member], fields[0])
			}
		}
	}
	return slices.Compact(slices.Clone(r.memberships[user])), nil
}

// passwordHash looks in /etc/shadow, then, as login does, in /etc/passwd.
func (r *reader) passwordHash(user string) ([]byte, error) {
	for _, d := range []database{shadow(), passwd()} {
		local, err := r.table(d)
		if err != nil {
			return nil, err
		}
		if fields, ok := local.byName[user]; ok {
			return []byte(fields[1]), nil
		}
	}
	return nil, nil
}

// ageing reads the numbers of a user's entry in /etc/shadow.
func (r *reader) ageing(user string, now time.Time) (*executorv1.Ageing, error) {
	local, err := r.table(shadow())
	days := func(field int) int64 {
		if fields, ok := local.byName[user]; ok {
			if n, err := strconv.ParseInt(fields[field], 10, 64); err == nil {
				return n
			}
		}
		return -1
	}
	a := &executorv1.Ageing{PasswordAge: -1, MinDays: days(3), MaxDays: days(4), WarnDays: days(5), InactiveDays: days(6), Expires: days(7)}
	if changed := days(2); changed >= 0 {
		a.PasswordAge = now.Unix()/(24*60*60) - changed
	}
	return a, err
}
