package installed

import (
	"crypto/sha256"
	"fmt"
	"testing"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func answer(stamp, list string) *executorv1.PackageListState {
	digest := sha256.Sum256([]byte(list))
	return &executorv1.PackageListState{Manager: executorv1.PackageManager_PACKAGE_MANAGER_APT, Stamp: []byte(stamp), Digest: digest[:], List: []byte(list)}
}

func TestOnlyWhatWasSeenAfterTheLastChangeIsStored(t *testing.T) {
	type states = []*executorv1.PackageListState
	old, change := answer("s1", "a 1 all\n"), new(executorv1.PackageListState)
	grown := answer("s2", "a 1 all\nb 1 all\n")
	for name, c := range map[string]struct {
		steps states
		want  string
	}{
		"never reached":              {nil, "nothing"},
		"unchanged":                  {states{old, change, old}, "nothing"},
		"only the database written":  {states{answer("s2", "a 1 all\n")}, "s2 same"},
		"changed by the run":         {states{old, change, grown}, "s2 2"},
		"changed before the run":     {states{grown, change, {Stamp: grown.GetStamp(), Digest: grown.GetDigest()}}, "s2 2"},
		"changed, and changed back":  {states{grown, change, old}, "s1 1"},
		"changed, and not seen":      {states{old, change}, "unknown"},
		"the node cannot tell":       {states{nil}, "unknown"},
		"a line is not of a package": {states{answer("s2", "a 1 all\nb\n")}, "unknown"},
	} {
		w := NewWatch(Mark{Stamp: old.GetStamp(), Digest: old.GetDigest()})
		for _, step := range c.steps {
			if step == change {
				w.Outdate()
			} else if w.Due() == nil {
				t.Errorf("%s: the node is not asked", name)
			} else if w.Answer(step); w.Due() != nil {
				t.Errorf("%s: the node is asked twice", name)
			}
		}
		var got string
		switch list, news := w.Result(); {
		case !news:
			got = "nothing"
		case list == nil:
			got = "unknown"
		case list.Same:
			got = fmt.Sprintf("%s same", list.Stamp)
		default:
			got = fmt.Sprintf("%s %d", list.Stamp, len(list.Packages))
		}
		if got != c.want {
			t.Errorf("%s: it stores %s, want %s", name, got, c.want)
		}
	}
}
