package linux

import (
	"fmt"
	"os/exec"
	"testing"

	"pgregory.net/rapid"
)

func TestWhatIsLeftOutMatchesAnything(t *testing.T) {
	for _, c := range []struct {
		scheme     VersionScheme
		have, want string
		order      int
	}{
		{Deb, "2:7.4.160-1", "7.4.160-1", 0},
		{Deb, "7.4-1", "0:7.4-1", 0},
		{Deb, "9-1", "1:7-1", -1},
		{Deb, "7.4-1", "7.4", 1},
		{RPM, "2:7.4-1.el9", "7.4", 0},
		{RPM, "7.4-1.el9", "7.4-2.el9", -1},
		{RPM, "1.0~rc1-1", "1.0", -1},
		{RPM, "1.0^git-1", "1.0", 1},
		{RPM, "1.0^git-1", "1.0.1", -1},
	} {
		if got := c.scheme.Compare(c.have, c.want); got != c.order {
			t.Errorf("scheme %d: Compare(%q, %q) = %d, want %d", c.scheme, c.have, c.want, got, c.order)
		}
	}
}

func TestOrderIsDpkgs(t *testing.T) {
	need(t, "dpkg")
	versions := rapid.StringMatching(`1:1[019aZ.+~]{0,3}(-[01a~]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := versions.Draw(t, "a"), versions.Draw(t, "b")
		relation := []string{"lt", "eq", "gt"}[1+Deb.Compare(a, b)]
		if err := exec.Command("dpkg", "--compare-versions", a, relation, b).Run(); err != nil {
			t.Fatalf("dpkg denies that %s %s %s: %v", a, relation, b, err)
		}
	})
}

func TestOrderIsRPMs(t *testing.T) {
	need(t, "rpm")
	versions := rapid.StringMatching(`1[019aZ._~^]{0,4}`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := versions.Draw(t, "a"), versions.Draw(t, "b")
		want, err := exec.Command("rpm", "--eval", fmt.Sprintf("%%{lua:print(rpm.vercmp(%q, %q))}", a, b)).Output()
		if got := fmt.Sprintln(RPM.Compare(a, b)); err != nil || got != string(want) {
			t.Fatalf("Compare(%q, %q) = %q, and rpm says %q, %v", a, b, got, want, err)
		}
	})
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(err)
	}
}
