package converge

import (
	"net/netip"
	"strings"
	"testing"
)

func wayOf(parts ...string) *wayIn {
	return parseWayIn(strings.Join(append(parts, "end\n\x00"), "\x00"), netip.MustParseAddrPort("192.0.2.7:22"))
}

func TestAnSSHDThatWouldListenElsewhereIsAFault(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		settings, sockets string
		reached           bool
	}{
		{"listenaddress 0.0.0.0:22", "", true},
		{"ListenAddress 192.0.2.7:22 rdomain blue", "", true},
		{"listenaddress 192.0.2.8:22 rdomain blue\nlistenaddress [::]:2222", "", false},
		{"listenaddress [::]:22", "", false},
		{"listenaddress 0.0.0.0:22", "ListenStream=22\nListenStream=\nListenStream=2222", false},
		{"listenaddress 0.0.0.0:2222", "ListenStream=22", true},
	} {
		if faults := wayOf("socket\n"+c.sockets, "settings\n"+c.settings).faults; c.reached != (len(faults) == 0) {
			t.Errorf("%+v: faults are %q", c, faults)
		}
	}
}

func TestAnAnswerThatBreaksOffSaysNothingOfTheWayIn(t *testing.T) {
	t.Parallel()
	if parseWayIn("keys\n/root/keys\x00sshd\nend\n", netip.AddrPort{}).known {
		t.Error("a complaint was taken for the end of the answer")
	}
	if !wayOf("keys\n/root/keys").known {
		t.Error("a whole answer is not known")
	}
}
