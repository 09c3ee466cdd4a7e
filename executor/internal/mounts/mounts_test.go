package mounts

import (
	"slices"
	"testing"
)

const mountinfo = `1 0 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw,errors=remount-ro
2 1 8:2 / /my\040data rw,nosuid - xfs /dev/sda2 ro,noquota
3 1 8:2 /www /srv rw - xfs /dev/sda2 rw
4 1 0:9 / /dead rw - nfs4 server:/export rw
5 1 0:7 / /nameless rw - tmpfs  rw
`

func TestParse(t *testing.T) {
	table := parse(mountinfo)
	if len(table) != 5 {
		t.Fatalf("%d mounts: %v", len(table), table)
	}
	if got := table[1]; got.path != "/my data" || !slices.Equal(got.options, []string{"ro", "nosuid", "noquota"}) {
		t.Errorf("got %+v", got)
	}
}

func TestSameSource(t *testing.T) {
	table := parse(mountinfo)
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
			t.Errorf("%s on %s: got %v", c.source, table[c.mount].path, got)
		}
	}
}

func TestAWalkStopsAtWhatIsNotLocal(t *testing.T) {
	allowed := local([]entry{
		{path: "/", fsType: "ext4"},
		{path: "/home", fsType: "xfs"},
		{path: "/home", fsType: "nfs4"},
		{path: "/net", fsType: "autofs"},
		{path: "/srv", fsType: "autofs"},
		{path: "/srv", fsType: "xfs"},
	})
	for path, want := range map[string]bool{"/root": true, "/home": false, "/net": false, "/srv": true} {
		if allowed(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}
