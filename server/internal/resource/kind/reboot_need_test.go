package kind

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func needOf(facts ...string) string {
	state := &executorv1.CommandState{Stdout: []byte(strings.Join(facts, "\n") + "\n")}
	return RebootNeed([]*executorv1.Observation{{}, {Kind: &executorv1.Observation_Command{Command: state}}})
}

func TestANewerKernelCallsForAReboot(t *testing.T) {
	const debian = "build #1 SMP PREEMPT_DYNAMIC Debian 6.1.76-1 (2024-02-01)"
	for _, c := range []struct{ facts, want string }{
		{"running 6.1.0-9-amd64|installed 6.1.0-18-amd64|installed 6.1.0-9-amd64", "kernel 6.1.0-18-amd64 is installed"},
		{"running 6.1.0-18-amd64|installed 6.1.0-18-amd64|installed 6.1.0-9-amd64", ""},
		{"running 6.1.0-18-amd64|installed 6.1.0-18-cloud-amd64|installed 6.1.0-19-amd64.dpkg-tmp", ""},
		{"running 6.12.38+deb13-amd64|installed 6.12.41+deb13-amd64", "kernel 6.12.41+deb13-amd64 is installed"},
		{"running 6.12.38+deb13-amd64|installed 6.12.38+deb13+1-amd64", "kernel 6.12.38+deb13+1-amd64 is installed"},
		{"running 6.6.51+rpt-rpi-v8|installed 6.6.51+rpt-rpi-2712", ""},
		{"running 5.14.0-427.el9.x86_64|installed 5.14.0-427.13.1.el9_4.x86_64", "kernel 5.14.0-427.13.1.el9_4.x86_64 is installed"},
		{"running 5.14.0-427.el9.x86_64|installed 5.14.0-427.el9.x86_64+debug|installed 0-rescue-9f1e", ""},
		{"running 6.1.0-18-amd64|packaged 6.1.76-2|" + debian, "is installed as 6.1.76-2, and 6.1.76-1 runs"},
		{"running 6.1.0-18-amd64|packaged 6.1.76-1|" + debian, ""},
		{"running 6.1.0-9-amd64|container|installed 6.1.0-18-amd64", ""},
		{"running 6.1.0-9-amd64", ""},
		{"running 5.14.0-427.el9.x86_64|outdated", "needs-restarting"},
	} {
		if got := needOf(strings.Split(c.facts, "|")...); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: the need is %q, want %q", c.facts, got, c.want)
		}
	}
}

func TestBootingTheKernelThatIsNamedEndsTheNeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		releases := rapid.SliceOfN(rapid.StringMatching(`[56]\.[0-9]{1,2}\.[0-9]{1,2}-[1-9][0-9]?(-amd64|-cloud-amd64)`), 1, 5).Draw(t, "releases")
		installed := "installed " + strings.Join(releases, "\ninstalled ")
		newest := releases[0]
		_, _ = fmt.Sscanf(needOf("running "+newest, installed), "kernel %s", &newest) // Without a need, it stays.
		if need := needOf("running "+newest, installed); need != "" {
			t.Fatalf("after booting %s: %s", newest, need)
		}
	})
}
