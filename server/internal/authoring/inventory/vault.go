package inventory

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"suil.dev/suil/internal/fault"
)

const (
	vaultHeader     = "$ANSIBLE_VAULT;"
	vaultIterations = 10_000
	vaultKeySize    = 32
)

// passwords opens Ansible's vaults.
type passwords struct {
	all []string
	// opened holds plaintext by vault, since every member of a group repeats that group's, and opening one is slow.
	opened map[string]string
}

// readPasswords reads each file as Ansible does: it runs one that is a program.
func readPasswords(ctx context.Context, files []string) (passwords, error) {
	p := passwords{opened: make(map[string]string)}
	for _, file := range files {
		password, err := readPassword(ctx, file)
		if err == nil && len(password) == 0 {
			err = errors.New("the password is empty")
		}
		if err != nil {
			return p, fault.Invalid.Errorf("--vault-password-file %s: %w", file, err)
		}
		p.all = append(p.all, string(password))
	}
	return p, nil
}

func readPassword(ctx context.Context, file string) ([]byte, error) {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it must be a regular file, since Ansible reads it too")
	case info.Mode()&0o111 == 0:
		password, err := os.ReadFile(file)
		return bytes.Trim(password, " \t\r\n\v\f"), err
	}
	if file, err = filepath.Abs(file); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, file)
	cmd.Env = environment()
	password, err := cmd.Output()
	if err != nil {
		return nil, fault.Errorf("it is executable, so it was run: %w", err).Hint("if it holds the password itself, take away that permission")
	}
	return bytes.Trim(password, "\r\n"), nil
}

func (p passwords) given() bool { return len(p.all) > 0 }

// open returns the plaintext of a vault of format 1.1 or 1.2.
func (p passwords) open(vault string) (string, error) {
	if plaintext, known := p.opened[vault]; known {
		return plaintext, nil
	}
	salt, mac, ciphertext, err := splitVault(vault)
	if err != nil {
		return "", err
	}
	for _, password := range p.all {
		keys, err := pbkdf2.Key(sha256.New, password, salt, vaultIterations, 2*vaultKeySize+aes.BlockSize)
		if err != nil {
			return "", err
		}
		signer := hmac.New(sha256.New, keys[vaultKeySize:2*vaultKeySize])
		if signer.Write(ciphertext); !hmac.Equal(signer.Sum(nil), mac) {
			continue
		}
		block, err := aes.NewCipher(keys[:vaultKeySize])
		if err != nil {
			return "", err
		}
		padded := make([]byte, len(ciphertext))
		cipher.NewCTR(block, keys[2*vaultKeySize:]).XORKeyStream(padded, ciphertext)
		padding := int(padded[len(padded)-1])
		if padding > len(padded) {
			return "", errDamaged
		}
		p.opened[vault] = string(padded[:len(padded)-padding])
		return p.opened[vault], nil
	}
	return "", fault.Invalid.Errorf("the password does not open its vault").Hint("give --vault-password-file once for each password that the inventory uses")
}

var errDamaged = fault.Invalid.Errorf("its vault is damaged, or is not of the cipher AES256")

// splitVault reads a header line and then, in hexadecimal, three lines that are each in hexadecimal.
func splitVault(vault string) (salt, mac, ciphertext []byte, err error) {
	header, body, _ := strings.Cut(strings.TrimSpace(vault), "\n")
	fields := strings.Split(strings.TrimSpace(header), ";")
	inner, err := hex.DecodeString(strings.Join(strings.Fields(body), ""))
	lines := strings.Fields(string(inner))
	if err != nil || len(lines) != 3 || len(fields) < 3 || fields[2] != "AES256" {
		return nil, nil, nil, errDamaged
	}
	var parts [3][]byte
	for i, line := range lines {
		if parts[i], err = hex.DecodeString(line); err != nil {
			return nil, nil, nil, errDamaged
		}
	}
	return parts[0], parts[1], parts[2], nil
}
