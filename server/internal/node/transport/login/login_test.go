package login

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/testkit/loopback"
)

// newNode starts an SSH server on loopback, and returns a request that logs in to it.
func newNode(t *testing.T, keyFile string, key ssh.PublicKey) Request {
	t.Helper()
	node, err := loopback.Start(t.TempDir(), key)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { node.Close() })
	return Request{Host: "127.0.0.1", Port: node.Port, User: "demo", Key: keyFile, HostKey: node.HostKey, Timeout: time.Minute}
}

// newKey writes a private key, encrypted unless the passphrase is empty.
func newKey(t *testing.T, passphrase string) (string, ssh.PublicKey) {
	t.Helper()
	_, private, _ := ed25519.GenerateKey(nil)
	block, err := ssh.MarshalPrivateKey(private, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte(passphrase))
	}
	public, publicErr := ssh.NewPublicKey(private.Public())
	if err := errors.Join(err, publicErr); err != nil {
		t.Fatal(err)
	}
	return write(t, filepath.Join(t.TempDir(), "key"), string(pem.EncodeToMemory(block))), public
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// listen serves each connection to a new port on loopback, and then closes it.
func listen(t *testing.T, serve func(net.Conn)) (port int) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func relay(conn net.Conn, port int) {
	onward, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return
	}
	defer onward.Close()
	go func() { _, _ = io.Copy(conn, onward) }()
	_, _ = io.Copy(onward, conn)
}

func logIn(ctx context.Context, d *Dialer, r Request) error {
	client, err := d.Dial(ctx, r)
	if err == nil {
		client.Close()
	}
	return err
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(fault.Text(err), text) {
			t.Errorf("got error %v, want one with %q", err, text)
		}
	}
}

func TestPassphraseIsAskedForOnceForAllNodes(t *testing.T) {
	t.Parallel()
	path, key := newKey(t, "sesame")
	request := newNode(t, path, key)

	for typed, wantErr := range map[string]string{"sesame": "", "barley": "wrong passphrase"} {
		var asked atomic.Int32
		d := NewDialer(Options{SSHConfig: "none", Passphrase: func(string) ([]byte, error) {
			asked.Add(1)
			return []byte(typed), nil
		}})
		var logins sync.WaitGroup
		for range 5 {
			logins.Go(func() {
				if err := logIn(t.Context(), d, request); wantErr != "" {
					wantError(t, err, wantErr, path)
				} else if err != nil {
					t.Error(err)
				}
			})
		}
		logins.Wait()
		if asked.Load() != 1 {
			t.Errorf("with %q typed, asked %d times", typed, asked.Load())
		}
	}
	wantError(t, logIn(t.Context(), NewDialer(Options{SSHConfig: "none"}), request), "needs a passphrase", "ssh-add")
}

func TestPassphraseIsAskedForOnlyWhenOtherKeysAreRefused(t *testing.T) {
	t.Parallel()
	lockedFile, lockedKey := newKey(t, "sesame")
	plainFile, plainKey := newKey(t, "")
	config := sshConfig(t, "IdentityAgent none\nIdentityFile %q\nIdentityFile %q", lockedFile, plainFile)
	asked := 0
	d := NewDialer(Options{SSHConfig: config, Passphrase: func(string) ([]byte, error) {
		asked++
		return []byte("sesame"), nil
	}})
	for want, key := range []ssh.PublicKey{plainKey, lockedKey} {
		if err := logIn(t.Context(), d, newNode(t, "", key)); err != nil || asked != want {
			t.Errorf("asked %d times, with error %v; want %d times", asked, err, want)
		}
	}
}

func TestSilentPeerRunsOutOfTime(t *testing.T) {
	t.Parallel()
	path, key := newKey(t, "")
	request := newNode(t, path, key)
	request.Port = listen(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	request.Timeout = 200 * time.Millisecond
	wantError(t, logIn(t.Context(), NewDialer(Options{SSHConfig: "none"}), request), "no answer within 200ms", "deployment.timeout")
}

func TestALoginGetsMoreTimeWhileItsHostAnswers(t *testing.T) {
	t.Parallel()
	for answers, want := range map[int]time.Duration{0: 10 * time.Second, 2: 28 * time.Second, 100: 40 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			ctx, heard, cancel := whileAnswered(t.Context(), 10*time.Second)
			defer cancel()
			for i := range answers {
				defer time.AfterFunc(time.Duration(i+1)*9*time.Second, heard).Stop()
			}
			<-ctx.Done()
			if got := time.Since(start); got != want {
				t.Errorf("with %d answers it got %s, want %s", answers, got, want)
			}
		})
	}
}

func TestHangUpIsRetriedAndRefusalIsNot(t *testing.T) {
	t.Parallel()
	path, key := newKey(t, "")
	request := newNode(t, path, key)
	sshd := request.Port
	var connections atomic.Int32
	request.Port = listen(t, func(conn net.Conn) {
		if connections.Add(1) > 2 {
			relay(conn, sshd)
		}
	})
	d := NewDialer(Options{SSHConfig: "none"})
	if err := logIn(t.Context(), d, request); err != nil {
		t.Fatal(err)
	}

	request.Key, _ = newKey(t, "")
	wantError(t, logIn(t.Context(), d, request), "refused the login as demo", "offered "+request.Key)
	if got := connections.Load(); got != 4 {
		t.Errorf("made %d connections, want two dropped, one accepted and one refused", got)
	}
}

func TestHandshakesWithOneEndpointAreCapped(t *testing.T) {
	t.Parallel()
	var limit handshakeLimit
	var release func()
	for range maxHandshakes {
		release, _ = limit.acquire(t.Context(), "a")
	}
	brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := limit.acquire(brief, "a"); err == nil {
		t.Error("one handshake too many got in")
	}
	release()
	for _, endpoint := range []string{"a", "b"} {
		if _, err := limit.acquire(t.Context(), endpoint); err != nil {
			t.Error(err)
		}
	}
}
