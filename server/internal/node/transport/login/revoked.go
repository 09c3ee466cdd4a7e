package login

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/crypto/ssh"
)

// krlMagic starts a key revocation list in OpenSSH's binary format.
const krlMagic = "SSHKRL\n\x00"

// listsKey reports whether the file that RevokedHostKeys names revokes a key, a certificate,
// or the certificate's key or authority. It is either a list of public keys or a KRL.
func listsKey(ctx context.Context, file string, presented ssh.PublicKey) (bool, error) {
	list, err := os.ReadFile(file)
	if err != nil {
		return false, err
	}
	if bytes.HasPrefix(list, []byte(krlMagic)) {
		return krlListsKey(ctx, file, presented)
	}
	cert, certified := presented.(*ssh.Certificate)
	for i, line := range bytes.Split(list, []byte("\n")) {
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		revoked, _, _, _, err := ssh.ParseAuthorizedKey(line)
		if err != nil {
			return false, fmt.Errorf("%s:%d is not a public key", file, i+1)
		}
		if revoked = plainKey(revoked); sameKey(revoked, plainKey(presented)) || certified && sameKey(revoked, cert.SignatureKey) {
			return true, nil
		}
	}
	return false, nil
}

func krlListsKey(ctx context.Context, file string, presented ssh.PublicKey) (bool, error) {
	// ssh-keygen takes the key only by a file's name.
	key, err := os.CreateTemp("", "suil-host-key-")
	if err != nil {
		return false, err
	}
	defer os.Remove(key.Name())
	_, err = key.Write(ssh.MarshalAuthorizedKey(presented))
	if err := errors.Join(err, key.Close()); err != nil {
		return false, err
	}
	out, err := exec.CommandContext(ctx, "ssh-keygen", "-Q", "-f", file, key.Name()).CombinedOutput()
	switch out = bytes.TrimSpace(out); {
	case bytes.HasSuffix(out, []byte("REVOKED")):
		return true, nil
	case err != nil:
		return false, fmt.Errorf("ssh-keygen -Q: %w: %s", err, out)
	}
	return false, nil
}
