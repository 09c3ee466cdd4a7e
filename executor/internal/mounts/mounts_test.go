package mounts

import (
	"slices"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
)

const sample = `1 0 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw,errors=remount-ro
2 1 8:2 / /my\040data rw,nosuid - xfs /dev/sda2 ro,noquota,logdev=/my\040log
3 1 8:2 /www /srv rw - xfs /dev/sda2 rw
4 1 0:9 / /dead rw - nfs4 server:/export rw
5 1 0:7 / /nameless rw - tmpfs  rw
`

func parse(t *testing.T) []*mountinfo.Info {
	t.Helper()
	table, err := mountinfo.GetMountsFromReader(strings.NewReader(sample), nil)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestOptionsJoinThoseOfTheMountAndItsFileSystem(t *testing.T) {
	table := parse(t)
	if len(table) != 5 {
		t.Fatalf("%d mounts: %v", len(table), table)
	}
	if got := table[1]; got.Mountpoint != "/my data" || !slices.Equal(options(got), []string{"ro", "nosuid", "noquota", "logdev=/my log"}) {
		t.Errorf("got %+v", got)
	}
}

func TestASourceIsRecognisedUnderAnotherName(t *testing.T) {
	table := parse(t)
	for _, c := range []struct {
		mount  int
		source string
		want   bool
	}{
		{2, "/my data/www", true},
		{2, "/my data/other", false},
		{2, "/www", false},
		{3, "server:/export/", true},
		{3, "server:/other", false},
	} {
		if got := sameSource(t.Context(), table, table[c.mount], c.source); got != c.want {
			t.Errorf("%s on %s: got %v", c.source, table[c.mount].Mountpoint, got)
		}
	}
}

func TestAWalkStopsAtWhatIsNotLocal(t *testing.T) {
	allowed := Table{
		{Mountpoint: "/", FSType: "ext4"},
		{Mountpoint: "/home", FSType: "xfs"},
		{Mountpoint: "/home", FSType: "nfs4"},
		{Mountpoint: "/net", FSType: "autofs"},
		{Mountpoint: "/srv", FSType: "autofs"},
		{Mountpoint: "/srv", FSType: "xfs"},
	}.Local()
	for path, want := range map[string]bool{"/root": true, "/home": false, "/net": false, "/srv": true} {
		if allowed(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestABindMountGivesAPathAnotherName(t *testing.T) {
	for path, want := range map[string][]string{
		"/srv/index":         {"/my data/www/index"},
		"/my data/www/index": {"/srv/index"},
		"/my data/wwwroot":   nil,
		"/etc/passwd":        nil,
	} {
		if got := Table(parse(t)).Aliases(path); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
