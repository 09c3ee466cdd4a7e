package facts

import (
	"crypto/ed25519"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"pgregory.net/rapid"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestFamilyAndRelease(t *testing.T) {
	for osRelease, want := range map[[3]string]string{
		{"debian", "", "12"}:                   "debian debian 12",
		{"debian", "", ""}:                     "debian debian ",
		{"ubuntu", "debian", "24.04"}:          "debian ubuntu 24",
		{"rocky", "rhel centos fedora", "9.4"}: "redhat rocky 9",
		{"alpine", "", "3.20.1"}:               " alpine 3",
	} {
		facts, err := Parse(&executorv1.Facts{OsId: []byte(osRelease[0]), OsIdLike: []byte(osRelease[1]), OsVersionId: []byte(osRelease[2])}, time.Now())
		os := facts.GetOs()
		if got := os.GetFamily() + " " + os.GetDistro() + " " + os.GetRelease(); err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", osRelease, got, err, want)
		}
	}
}

func TestANodeCannotChooseAnyLayerItLikes(t *testing.T) {
	for _, lie := range []string{"../nodes/db", "..", "a/b", "{role}", "a\nb", strings.Repeat("a", 300)} {
		for _, raw := range []*executorv1.Facts{{OsId: []byte(lie)}, {OsVersionId: []byte(lie)}} {
			if facts, err := Parse(raw, time.Now()); err == nil {
				t.Errorf("%q was taken: %v", lie, facts.GetOs())
			}
		}
	}
}

func TestMalformedFactsAreLeftOut(t *testing.T) {
	public, err := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if err != nil {
		t.Fatal(err)
	}
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
	got, err := Parse(&executorv1.Facts{
		Hostname: []byte("web\n10.0.0.6 db"),
		Cpus:     -1,
		Ipv4:     "10.0.0.1; flush ruleset",
		Ipv6:     "fe80::1%x\ny",
		Interfaces: []*executorv1.NetworkInterface{
			{Name: []byte(`a"b`)},
			{Name: []byte("eth0"), Mac: []byte{2, 0, 0, 0, 0, 1}, Addresses: []string{"10.0.0.1/24", "any"}},
		},
		Mounts:      []*executorv1.Mount{{Path: []byte("/a\x1b[2J")}, {Path: []byte("/my data"), Source: []byte("\xff")}},
		SshHostKeys: [][]byte{[]byte(`command="x" ` + key + " root@web\n* " + key), []byte("ssh-ed25519 junk")},
	}, time.Now())
	want := &suilv1.Facts{
		Os: &suilv1.OperatingSystem{Distro: "linux"},
		Network: &suilv1.Network{
			Interfaces: []*suilv1.NetworkInterface{{Name: "eth0", Mac: "02:00:00:00:00:01", Addresses: []string{"10.0.0.1/24"}}},
		},
		Mounts:      []*suilv1.Mount{{Path: "/my data"}},
		SshHostKeys: []string{key},
	}
	if d := cmp.Diff(want, got, protocmp.Transform(), protocmp.IgnoreFields(want, "collected_at")); err != nil || d != "" {
		t.Errorf("error %v (-want +got):\n%s", err, d)
	}
}

func TestAnyBytesGiveFactsThatCanBeStored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := append([]byte("/"), rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")...)
		facts, err := Parse(&executorv1.Facts{
			Kernel: b[1:], Hostname: b[1:], Virtualization: b[1:], SshHostKeys: [][]byte{b},
			Interfaces: []*executorv1.NetworkInterface{{Name: b[1:], Mac: b}},
			Mounts:     []*executorv1.Mount{{Path: b, Source: b, Type: b[1:], Options: [][]byte{b}}},
		}, time.Now())
		if err == nil {
			_, err = proto.Marshal(facts)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
