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
		{"listenaddress 0.0.0.0:22", "[::]:2222 (Stream)", false},
		{"listenaddress 0.0.0.0:2222", "[::]:22 (Stream)", true},
	} {
		if faults := wayOf("sockets\n"+c.sockets, "settings\n"+c.settings).faults; c.reached != (len(faults) == 0) {
			t.Errorf("%+v: faults are %q", c, faults)
		}
	}
}

func TestAnSSHDThatMayNotUseTheAddressFamilyIsAFault(t *testing.T) {
	t.Parallel()
	for lists, reached := range map[string]bool{
		"AF_UNIX AF_INET": true, "AF_INET6,AF_INET": true, "~AF_PACKET": true, "AF_UNIX,": true, "AF_INET,~AF_INET6": true,
		"AF_UNIX AF_INET6": false, "~AF_INET": false, "AF_INET,~AF_INET": false, "AF_INET,none": false,
	} {
		unit := "service\nRestrictAddressFamilies=" + strings.ReplaceAll(lists, ",", "\nRestrictAddressFamilies=")
		if faults := wayOf(unit, "settings\nlistenaddress 0.0.0.0:22").faults; reached != (len(faults) == 0) {
			t.Errorf("%q: faults are %q", lists, faults)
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
