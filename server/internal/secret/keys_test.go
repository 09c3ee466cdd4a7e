package secret

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"

	"suil.dev/suil/internal/fault"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ageKey() string {
	key, _, err := GenerateKey()
	return must(key, err)
}

func ed25519Key() crypto.PrivateKey {
	_, key, err := ed25519.GenerateKey(nil)
	return must(key, err)
}

func sshKey(key crypto.PrivateKey) string {
	return string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, ""))))
}

func keyFile(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func encryptTo(key, plaintext string) string {
	return must(Encrypt([]byte(plaintext), must(LoadKeys(key, "")).Recipients()))
}

func TestTheRealAgeToolAgrees(t *testing.T) {
	if _, err := exec.LookPath("age"); err != nil && os.Getenv("CI") == "" {
		t.Skip("age is not installed")
	}
	const plaintext = "pass\x00word\xff\n"
	for name, key := range map[string]string{
		"age": ageKey(), "ed25519": sshKey(ed25519Key()), "rsa": sshKey(must(rsa.GenerateKey(rand.Reader, 2048))),
	} {
		t.Run(name, func(t *testing.T) {
			file := keyFile(t, key)
			age := func(input []byte, action string) []byte {
				cmd := exec.CommandContext(t.Context(), "age", action, "-i", file)
				cmd.Stdin = bytes.NewReader(input)
				return must(cmd.Output())
			}
			if got := age(must(base64.StdEncoding.DecodeString(encryptTo(key, plaintext))), "-d"); string(got) != plaintext {
				t.Errorf("age decrypted %q", got)
			}
			theirs := must(Parse(Format(base64.StdEncoding.EncodeToString(age([]byte(plaintext), "-e")))))
			if got, err := must(LoadKeys("", file)).Decrypt(theirs); got != plaintext {
				t.Errorf("Decrypt() = %q, %v", got, err)
			}
		})
	}
}

func TestAnyOfSeveralKeysOpensASecret(t *testing.T) {
	keys := []string{ageKey(), sshKey(ed25519Key()), ageKey(), ageKey()}
	windows := "\uFEFF" + strings.ReplaceAll(keys[1]+keys[2], "\n", "\r\n")
	all := must(LoadKeys(keys[0], keyFile(t, windows)+":"+keyFile(t, keys[3])))
	shared := must(Encrypt([]byte("shared"), all.Recipients()))
	for i, key := range keys {
		if got, err := all.Decrypt(encryptTo(key, "own")); got != "own" {
			t.Errorf("key %d among the others: %q, %v", i, got, err)
		}
		if got, err := must(LoadKeys(key, "")).Decrypt(shared); got != "shared" {
			t.Errorf("key %d alone: %q, %v", i, got, err)
		}
	}
}

func TestAFailedDecryptionSaysWhy(t *testing.T) {
	key := ageKey()
	ciphertext := encryptTo(key, "hunter2")
	if _, err := (*Keys)(nil).Decrypt(ciphertext); !errors.Is(err, ErrNoKey) {
		t.Errorf("with no key: %v", err)
	}
	wrong := must(LoadKeys(ageKey(), ""))
	if _, err := wrong.Decrypt(ciphertext); !errors.Is(err, ErrNoKey) || !strings.Contains(fault.Text(err), wrong.Recipients()[0].String()) {
		t.Errorf("with the wrong key: %v", err)
	}
	if got, err := must(LoadKeys(key, "")).Decrypt(ciphertext[:len(ciphertext)-8]); got != "" || err == nil || errors.Is(err, ErrNoKey) {
		t.Errorf("cut short: %q, %v", got, err)
	}
}

func TestALockedKeyIsAskedForOnceAndOnlyIfNeeded(t *testing.T) {
	private, other := ed25519Key(), ageKey()
	locked := string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("open")))))
	keys, asked := must(LoadKeys(locked+other, "")), 0
	keys.AskWith(func(string) ([]byte, error) { asked++; return []byte("open"), nil })

	if _, err := keys.Decrypt(must(Encrypt([]byte("x"), keys.Recipients()))); err != nil || asked != 0 {
		t.Fatalf("a secret that an open key fits: asked %d times, %v", asked, err)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if got, err := keys.Decrypt(encryptTo(locked, "x")); got != "x" {
				t.Errorf("Decrypt() = %q, %v", got, err)
			}
		})
	}
	if group.Wait(); asked != 1 {
		t.Errorf("asked %d times", asked)
	}
	if _, err := must(LoadKeys(locked, "")).Decrypt(encryptTo(locked, "x")); !errors.Is(err, ErrNoKey) || !strings.Contains(fault.Text(err), "is locked") {
		t.Errorf("with nobody to ask: %v", err)
	}
}

func TestErrorsNeverQuoteAPrivateKey(t *testing.T) {
	key := strings.Fields(ageKey())[4]
	_, mistyped := LoadKeys(key[:len(key)-1], "")
	_, asFile := LoadKeys("", key)
	_, asRecipient := ParseRecipient(key)
	for _, err := range []error{mistyped, asFile, asRecipient} {
		if err == nil || strings.Contains(fault.Text(err), key[20:40]) {
			t.Errorf("error: %v", err)
		}
	}
}

func TestDigests(t *testing.T) {
	// The vectors are from FIPS 180-2 and RFC 4231.
	if got := (Digester{}).Digest("abc"); got != "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Error(got)
	}
	if got := NewDigester("Jefe").Digest("what do ya want for nothing?"); got != "hmac-sha256:5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843" {
		t.Error(got)
	}
}

func TestAKeyFileIsDecodedByItsByteOrderMark(t *testing.T) {
	for _, key := range []string{ageKey(), sshKey(ed25519Key())} {
		wide := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(key, "\n", "\r\n")))
		if got, err := must(LoadKeys("", keyFile(t, wide))).Decrypt(encryptTo(key, "x")); got != "x" {
			t.Errorf("got %q, %v", got, err)
		}
		unmarked := keyFile(t, wide[2:])
		if _, err := LoadKeys("", unmarked); err == nil || !strings.Contains(err.Error(), unmarked) || !strings.Contains(err.Error(), "no byte order mark") {
			t.Errorf("with no mark: %v", err)
		}
	}
}

func TestAKeyFileMayHaveAnyLineEnding(t *testing.T) {
	for _, key := range []string{ageKey(), sshKey(ed25519Key())} {
		if got, err := must(LoadKeys("", keyFile(t, strings.ReplaceAll(key, "\n", "\r")))).Decrypt(encryptTo(key, "x")); got != "x" {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestPostQuantumKeysWorkBesideOthersAndAPluginsKeyDisablesNone(t *testing.T) {
	const plugin = "AGE-PLUGIN-YUBIKEY-1QQQQQQQQ"
	hybrid, classic := must(age.GenerateHybridIdentity()), must(age.GenerateX25519Identity())
	all := must(LoadKeys(plugin+"\n"+hybrid.String()+"\n"+classic.String(), ""))
	ciphertext := must(Audience{Recipients: all.Recipients(), Chosen: true}.Encrypt([]byte("x")))
	for _, key := range []string{hybrid.String(), classic.String()} {
		if got, err := must(LoadKeys(key, "")).Decrypt(ciphertext); got != "x" {
			t.Errorf("got %q, %v", got, err)
		}
	}
	if chosen := must(ReadHeader(ciphertext)).Chosen; !slices.EqualFunc(chosen, all.Recipients(), Recipient.Equal) {
		t.Errorf("the header records %v", chosen)
	}
	if _, err := LoadKeys(plugin, ""); err == nil || !strings.Contains(err.Error(), "plugin") {
		t.Errorf("a plugin's key alone: %v", err)
	}
}
