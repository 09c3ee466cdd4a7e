package accounts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func etcWith(tb testing.TB, passwd, group string) (dir string) {
	tb.Helper()
	dir = tb.TempDir()
	if err := errors.Join(os.WriteFile(dir+"/passwd", []byte(passwd), 0o600), os.WriteFile(dir+"/group", []byte(group), 0o600)); err != nil {
		tb.Fatal(err)
	}
	return dir
}

func TestTheFirstEntryWithAKeyCounts(t *testing.T) {
	ctx := context.WithValue(t.Context(), readerKey{}, &reader{dir: etcWith(t, "#ann:x:1:1:::\nann:hash:7:8:::first\nann:x:9:9:::second\ntwin:x:7:8:::\n", "own:x:8:\nops:x:5:bob,ann,ann\n")})
	if ann, err := LookupUser(ctx, "ann"); err != nil || ann.Shell != "first" {
		t.Errorf("got %v, %v", ann, err)
	}
	if groups, err := readerOf(ctx).localGroups("ann"); err != nil || !slices.Equal(groups, []string{"ops"}) {
		t.Errorf("got the groups %q, %v", groups, err)
	}
	if hash, err := readerOf(ctx).passwordHash("ann"); err != nil || string(hash) != "hash" {
		t.Errorf("got the hash %q, %v", hash, err)
	}
	if name := UserName(ctx, 7); name != "ann" {
		t.Errorf("user 7 is %q", name)
	}
}

func BenchmarkLookUpEveryUser(b *testing.B) {
	for _, n := range []int{400, 4000} {
		var passwd, group strings.Builder
		for i := range n {
			fmt.Fprintf(&passwd, "u%d:x:%[1]d:%[1]d::/home/u%[1]d:/bin/sh\n", i)
			fmt.Fprintf(&group, "u%d:x:%[1]d:u%[1]d\n", i)
		}
		dir := etcWith(b, passwd.String(), group.String())
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				ctx := context.WithValue(b.Context(), readerKey{}, &reader{dir: dir})
				for i := range n {
					user, err := LookupUser(ctx, fmt.Sprint("u", i))
					if groups, _ := readerOf(ctx).localGroups(user.Name); len(groups) != 1 || groups[0] != GroupName(ctx, user.GID) {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
