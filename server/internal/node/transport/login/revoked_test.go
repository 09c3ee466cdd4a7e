package login

import (
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
)

func TestRevokedHostKeysAreRefused(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("OpenSSH is not installed")
	}
	path, key := newKey(t, "")
	request, dir := newNode(t, path, key), t.TempDir()
	other := write(t, filepath.Join(dir, "other"), "# lost\r\n\r\n"+string(ssh.MarshalAuthorizedKey(key)))
	own := write(t, filepath.Join(dir, "own"), string(ssh.MarshalAuthorizedKey(key))+request.HostKey+" a comment")
	krl := func(list string) string {
		if out, err := exec.Command("ssh-keygen", "-k", "-f", list+".krl", list).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return list + ".krl"
	}
	for list, refusal := range map[string]string{
		other: "",
		krl(write(t, filepath.Join(dir, "one"), string(ssh.MarshalAuthorizedKey(key)))): "",
		own:                           "is revoked by " + own,
		krl(own):                      "is revoked by " + own + ".krl",
		filepath.Join(dir, "missing"): "no such file",
		write(t, filepath.Join(dir, "damaged"), "\nssh-ed25519 AAAA\n"): "damaged:2 is not a public key",
		write(t, filepath.Join(dir, "cut"), krlMagic):                   "cannot tell",
	} {
		config := write(t, filepath.Join(t.TempDir(), "config"), "RevokedHostKeys "+list)
		if err := logIn(t.Context(), NewDialer(Options{SSHConfig: config}), request); refusal != "" {
			wantError(t, err, refusal)
		} else if err != nil {
			t.Errorf("%s: %v", list, err)
		}
	}
}
