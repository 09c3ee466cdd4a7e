package converge

import (
	"testing"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

func TestAStepExplainsOnlyWhatItCanHaveWritten(t *testing.T) {
	ran := func(by kind.Resource, from, to int64) []deed {
		return []deed{{by, &executorv1.Operation{Kind: &executorv1.Operation_Run{}}, &executorv1.Result{Started: from, Ended: to}}}
	}
	a := newActivity()
	a.add(ran(&kind.Sysctl{}, 10, 19))
	a.add(ran(&kind.User{Name: "ann"}, 20, 29))
	a.add(ran(&kind.Mount{Path: "/srv"}, 30, 39))
	a.loseSight()
	a.add(ran(&kind.Group{}, 50, 59))
	for _, c := range []struct {
		path    string
		changed int64
		want    bool
	}{
		{"/etc/motd", 15, false},
		{"/etc/motd", 25, false},
		{"/etc/group", 25, true},
		{"/home/ann/.bashrc", 25, true},
		{"/home/bob/.bashrc", 25, false},
		{"/srv/f", 35, true},
		{"/etc/motd", 35, false},
		{"/etc/motd", 45, true},
		{"/etc/motd", 55, false},
		{"/etc/group", 65, false},
	} {
		if got := a.explains(c.path, c.changed); got != c.want {
			t.Errorf("a change to %s at %d is the run's: %t, want %t", c.path, c.changed, got, c.want)
		}
	}
}
