package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// deployedSite returns a site whose one node, h1, has the given deployment (the inside of
// a YAML flow mapping) and one file that only root can write.
func deployedSite(t *testing.T, l *lab.Lab, deployment string, args ...any) *lab.Site {
	t.Helper()
	s := l.Site(t, map[string]string{
		"data/roles/plain.yaml":      "modules: [marker]\n",
		"modules/marker/module.yaml": "description: Writes one file.\n",
		"modules/marker/main.star":   fmt.Sprintf("def resources(config, node):\n    file('/srv/marker', content = %q)\n", t.Name()),
	})
	deploy(t, s, "h1", deployment, args...)
	return s
}

func deploy(t *testing.T, s *lab.Site, node, deployment string, args ...any) {
	t.Helper()
	s.Write(t, "data/nodes/"+node+".yaml", "role: plain\ndeployment: {"+fmt.Sprintf(deployment, args...)+"}\n")
}

func keygen(t *testing.T, args ...string) {
	t.Helper()
	if out, err := exec.Command("ssh-keygen", append([]string{"-q"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("ssh-keygen %q: %v\n%s", args, err, out)
	}
}

// newSSHKey returns the file of a new private key, and its public key.
func newSSHKey(t *testing.T, passphrase string) (file, public string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "key")
	keygen(t, "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", file)
	text, err := os.ReadFile(file + ".pub")
	if err != nil {
		t.Fatal(err)
	}
	return file, strings.TrimSpace(string(text))
}

// configureSSHD replaces the test's settings of a host's sshd.
func configureSSHD(t *testing.T, h *lab.Host, settings string) {
	t.Helper()
	h.WriteFile(t, "/etc/ssh/sshd_config.d/test.conf", settings+"\n", 0o644)
	h.Run(t, "systemctl reset-failed ssh; systemctl restart ssh")
}

func TestHostKeysAreChecked(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	_, stranger := newSSHKey(t, "")
	authorityFile, authority := newSSHKey(t, "")

	hostKeyFile := filepath.Join(t.TempDir(), "host.pub")
	if err := os.WriteFile(hostKeyFile, []byte(h.HostKey), 0o600); err != nil {
		t.Fatal(err)
	}
	keygen(t, "-s", authorityFile, "-h", "-I", "h1", "-n", h.Address, hostKeyFile)
	h.Upload(t, strings.TrimSuffix(hostKeyFile, ".pub")+"-cert.pub", "/etc/ssh/host-cert.pub", 0o644)
	rsaKey := h.Run(t, "ssh-keygen -q -t rsa -b 2048 -N '' -f /etc/ssh/ssh_host_rsa_key; cat /etc/ssh/ssh_host_rsa_key.pub")
	configureSSHD(t, h, "Port 22\nPort 2222\nHostCertificate /etc/ssh/host-cert.pub")
	h.Run(t, "ip address add 10.213.0.200/24 dev eth0; ip address add fd00::11/64 dev eth0 nodad")
	if out, err := l.Command("ip", "address", "add", "fd00::1/64", "dev", "switch", "nodad").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	for _, test := range []struct {
		name, deployment, knownHosts string
		hashed                       bool
		refusal                      string
	}{
		{name: "unknown", refusal: "is unknown: ssh-ed25519 SHA256:"},
		{name: "changed", knownHosts: "# one\n" + h.Address + " " + stranger, refusal: "known_hosts:2"},
		{name: "changed though unknown ones are accepted", deployment: "ssh_accept_unknown_hosts: yes", knownHosts: h.Address + " " + stranger, refusal: "has changed"},
		{name: "pinned", deployment: "ssh_host_key: " + h.HostKey, knownHosts: h.Address + " " + stranger},
		{name: "pinned to another", deployment: "ssh_host_key: " + stranger, knownHosts: h.Address + " " + h.HostKey, refusal: "does not match ssh_host_key"},
		{name: "hashed", knownHosts: h.Address + " " + h.HostKey, hashed: true},
		{name: "hashed with a port", deployment: "ssh_port: 2222", knownHosts: "[" + h.Address + "]:2222 " + h.HostKey, hashed: true},
		{name: "hashed IPv6", deployment: "ssh_host: 'fd00::11'", knownHosts: "fd00::11 " + h.HostKey, hashed: true},
		{name: "only a less preferred type known", knownHosts: h.Address + " " + rsaKey},
		{name: "certified", knownHosts: "@cert-authority 10.213.* " + authority},
		{name: "certified for another name", deployment: "ssh_host: 10.213.0.200", knownHosts: "@cert-authority 10.213.* " + authority, refusal: "certificate of 10.213.0.200:22 is not valid"},
		{name: "known, but certified by a stranger", knownHosts: "@cert-authority * " + stranger + "\n" + h.Address + " " + h.HostKey},
		{name: "revoked", deployment: "ssh_accept_unknown_hosts: yes", knownHosts: "@revoked * " + h.HostKey, refusal: "@revoked"},
		{name: "revoked though pinned", deployment: "ssh_host_key: " + h.HostKey, knownHosts: "@revoked * " + h.HostKey, refusal: "@revoked"},
		{name: "known without its port", deployment: "ssh_port: 2222", knownHosts: h.Address + " " + rsaKey},
		{name: "another known without its port", deployment: "ssh_port: 2222", knownHosts: h.Address + " " + stranger, refusal: "is unknown"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := deployedSite(t, l, "ssh_known_hosts_file: known_hosts, %s", test.deployment)
			s.Write(t, "known_hosts", test.knownHosts+"\n")
			if test.hashed {
				keygen(t, "-H", "-f", filepath.Join(s.Dir, "known_hosts"))
			}
			if result := s.Suilctl(t, "plan"); test.refusal == "" {
				result.Want(t, 0)
			} else {
				result.Want(t, 1, test.refusal)
			}
		})
	}

	t.Run("accepted once and then held to", func(t *testing.T) {
		s := deployedSite(t, l, "ssh_known_hosts_file: /dev/null, ssh_accept_unknown_hosts: yes")
		s.Suilctl(t, "plan").Want(t, 0)
		h.Run(t, "rm /etc/ssh/ssh_host_*; ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key")
		configureSSHD(t, h, "")
		s.Suilctl(t, "plan").Want(t, 1, "has changed", "accepted on first contact")
	})
}

func TestOldAndHardenedAlgorithmsAreSpoken(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	rsaKey := h.Run(t, "ssh-keygen -q -t rsa -b 2048 -N '' -C '' -f /etc/ssh/ssh_host_rsa_key; cat /etc/ssh/ssh_host_rsa_key.pub")
	s := deployedSite(t, l, "ssh_host_key: %s", rsaKey)
	for _, settings := range []string{
		"KexAlgorithms diffie-hellman-group16-sha512",
		"KexAlgorithms diffie-hellman-group-exchange-sha256",
		"KexAlgorithms diffie-hellman-group14-sha1\nHostKeyAlgorithms ssh-rsa\nCiphers aes128-cbc\nMACs hmac-sha1",
	} {
		configureSSHD(t, h, settings)
		s.Suilctl(t, "plan").Want(t, 0)
	}
	configureSSHD(t, h, "Ciphers aes128-ctr\nMACs umac-128-etm@openssh.com")
	s.Suilctl(t, "plan").Want(t, 1, "it offers umac-128-etm@openssh.com; Suil offers", "add one of Suil's to MACs")
}

func TestLoginKeys(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	// With no ssh_config, the lab's own key is out of the picture.
	site := func(t *testing.T, deployment string) *lab.Site {
		t.Helper()
		s := deployedSite(t, l, "ssh_host: %s, ssh_host_key: %s, %s", h.Address, h.HostKey, deployment)
		s.Env = append(s.Env, "SUIL_SSH_CONFIG=none")
		return s
	}
	lockedFile, locked := newSSHKey(t, "sesame")
	authorityFile, authority := newSSHKey(t, "")
	h.Run(t, `printf '%s\ncert-authority %s\n' "$1" "$2" >>~admin/.ssh/authorized_keys`, locked, authority)

	t.Run("none", func(t *testing.T) {
		site(t, "").Suilctl(t, "plan").Want(t, 1, "no key to offer", "ssh_key")
	})
	t.Run("certificate beside the key", func(t *testing.T) {
		file, _ := newSSHKey(t, "")
		s := site(t, "ssh_key: "+file)
		s.Suilctl(t, "plan").Want(t, 1, "refused the login as admin", "offered "+file)
		keygen(t, "-s", authorityFile, "-I", "test", "-n", "admin", file+".pub")
		s.Suilctl(t, "plan").Want(t, 0)
	})
	t.Run("passphrase with no terminal", func(t *testing.T) {
		site(t, "ssh_key: "+lockedFile).Suilctl(t, "plan").Want(t, 1, "passphrase")
	})
	t.Run("agent", func(t *testing.T) {
		socket, add := startAgent(t, l)
		withAgent := func(deployment string) lab.Result {
			s := site(t, deployment)
			s.Env = append(s.Env, "SSH_AUTH_SOCK="+socket)
			return s.Suilctl(t, "plan")
		}
		add(l.Key)
		withAgent("").Want(t, 0)

		add("-D")
		for range 13 { // OpenSSH 10 lets a client ask about six keys before it counts any.
			file, _ := newSSHKey(t, "")
			add(file)
		}
		add(lockedFile)
		withAgent("").Want(t, 1, "too many authentication failures", "from the agent", "deployment.ssh_key")
		withAgent("ssh_key: "+lockedFile).Want(t, 0)
	})
}

// startAgent starts OpenSSH's agent. add runs ssh-add, which types "sesame" if asked.
func startAgent(t *testing.T, l *lab.Lab) (socket string, add func(arg string)) {
	t.Helper()
	dir := t.TempDir()
	socket, askpass := filepath.Join(dir, "agent"), filepath.Join(dir, "askpass")
	if err := os.WriteFile(askpass, []byte("#!/bin/sh\necho sesame\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	agent := l.Command("ssh-agent", "-D", "-a", socket)
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = agent.Process.Kill()
		_ = agent.Wait()
	})
	return socket, func(arg string) {
		lab.Await(t, func() error {
			cmd := exec.Command("ssh-add", arg)
			cmd.Env = []string{"SSH_AUTH_SOCK=" + socket, "SSH_ASKPASS=" + askpass, "SSH_ASKPASS_REQUIRE=force"}
			return cmd.Run()
		})
	}
}

func TestJumpHosts(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 3)
	node, inner, edge := l.Hosts[0], l.Hosts[1], l.Hosts[2]
	node.Run(t, `nft "add table inet lab; add chain inet lab inbound { type filter hook input priority 0; }; add rule inet lab inbound ip saddr $1 tcp dport 22 reject with tcp reset"`, lab.Gateway)
	deployedSite(t, l, "").Suilctl(t, "plan").Want(t, 1, "connecting to "+node.Address+":22: connection refused")

	t.Run("nodes share one connection, and get past MaxStartups", func(t *testing.T) {
		configureSSHD(t, node, "MaxStartups 4")
		s := deployedSite(t, l, "ssh_proxy_jump: h3")
		for i := range 7 {
			deploy(t, s, fmt.Sprint("twin", i), "ssh_host: h1, ssh_proxy_jump: h3")
		}
		s.Suilctl(t, "plan").Want(t, 0)
		if logins := edge.Run(t, "journalctl --sync; journalctl -u ssh | grep -c 'Accepted publickey'"); logins != "1" {
			t.Errorf("the jump host saw %s logins, want 1", logins)
		}
	})
	t.Run("nested", func(t *testing.T) {
		deployedSite(t, l, "ssh_proxy_jump: 'admin@h3:22,h2'").Suilctl(t, "apply", "--yes").Want(t, 0)
		node.Await(t, `journalctl -u ssh | grep "Accepted publickey for admin from $1"`, inner.Address)
	})
	t.Run("ProxyCommand", func(t *testing.T) {
		s := deployedSite(t, l, "")
		s.Write(t, "ssh_config", fmt.Sprintf("Include %[1]s\nHost h1\nProxyCommand ssh -F %[1]s -W %%h:%%p h3\n", l.SSHConfig))
		s.Suilctl(t, "plan", "--ssh-config", filepath.Join(s.Dir, "ssh_config")).Want(t, 0)
	})
	t.Run("forwarding forbidden", func(t *testing.T) {
		configureSSHD(t, edge, "AllowTcpForwarding no")
		deployedSite(t, l, "ssh_proxy_jump: h3").Suilctl(t, "plan").Want(t, 1, "AllowTcpForwarding")
	})
	t.Run("its host key is checked too", func(t *testing.T) {
		edge.Run(t, "rm /etc/ssh/ssh_host_*; ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key")
		configureSSHD(t, edge, "")
		deployedSite(t, l, "ssh_proxy_jump: h3").Suilctl(t, "plan").Want(t, 1, "jump host h3: the host key of "+edge.Address+":22 has changed")
	})
}

func TestLoginNamedOnlyBySSHConfigIsGuarded(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	s := deployedSite(t, l, "")
	s.Write(t, "data/common.yaml", "format: 1\n") // The lab's ssh_config says root.
	s.Write(t, "modules/marker/main.star", `def resources(config, node):
    authorized_keys("root", keys = [], exclusive = True)
`)
	s.Suilctl(t, "apply", "--yes").Want(t, 1, "failed (reverted)")
	if _, err := l.SSH("root", l.Hosts[0], "true"); err != nil {
		t.Errorf("root is locked out: %v", err)
	}
}
