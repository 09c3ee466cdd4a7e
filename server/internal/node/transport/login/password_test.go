package login

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

// door is an SSH server that takes the password "right", and notes each that it is sent.
type door struct {
	Request
	mu   sync.Mutex
	sent []string
}

func (d *door) judge(password string) (*ssh.Permissions, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sent = append(d.sent, password); password != "right" {
		return nil, errors.New("wrong")
	}
	return nil, nil
}

func (d *door) wantSent(t *testing.T, want ...string) {
	t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Equal(d.sent, want) {
		t.Errorf("the host was sent %q, want %q", d.sent, want)
	}
}

// newDoor starts a server with the features named: key, password, interactive and expired.
func newDoor(t *testing.T, features, password string) *door {
	t.Helper()
	has := func(feature string) bool { return strings.Contains(features, feature) }
	d := new(door)
	config := &ssh.ServerConfig{PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) {
		if has("key") {
			return nil, nil
		}
		return nil, errors.New("unknown key")
	}}
	if has("password") {
		config.PasswordCallback = func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) { return d.judge(string(password)) }
	}
	if has("interactive") {
		config.KeyboardInteractiveCallback = func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			for {
				answers, err := ask("", "", []string{"Password: "}, []bool{false})
				if err != nil {
					return nil, err
				}
				if _, err := d.judge(answers[0]); err != nil || !has("expired") {
					return nil, err
				}
			}
		}
	}
	_, private, _ := ed25519.GenerateKey(nil)
	hostKey, err := ssh.NewSignerFromKey(private)
	if err != nil {
		t.Fatal(err)
	}
	config.AddHostKey(hostKey)
	port := listen(t, func(conn net.Conn) {
		if login, _, _, err := ssh.NewServerConn(conn, config); err == nil {
			_ = login.Wait()
		}
	})
	keyFile, _ := newKey(t, "")
	d.Request = Request{
		Host: "127.0.0.1", Port: port, User: "root", Key: keyFile, HostKey: formatKey(hostKey.PublicKey()), Timeout: time.Minute, Password: NewPassword(password),
	}
	return d
}

func (d *door) dial(t *testing.T, want string) {
	t.Helper()
	client, err := NewDialer(Options{SSHConfig: "none"}).Dial(t.Context(), d.Request)
	if err == nil {
		client.Close()
	}
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("error = %v, want %q", err, want)
	}
}

func TestAPasswordComesAfterTheKeysAndFailsOnlyOnce(t *testing.T) {
	for name, c := range map[string]struct {
		features, password, want string
		sent                     []string
	}{
		"a key works":         {"key password", "right", "", nil},
		"password":            {"password", "right", "", []string{"right", "right"}},
		"interactive":         {"interactive", "right", "", []string{"right", "right"}},
		"wrong":               {"password interactive", "wrong", "refused the password too", []string{"wrong"}},
		"wrong interactively": {"interactive", "wrong", "refused the password too", []string{"wrong"}},
		"none to give":        {"password interactive", "", "it asks for a password", nil},
		"none taken":          {"", "right", "it takes no passwords", nil},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDoor(t, c.features, c.password)
			d.dial(t, c.want)
			d.dial(t, c.want)
			d.wantSent(t, c.sent...)
		})
	}
}

func TestAPasswordAnswersNoSecondQuestion(t *testing.T) {
	d := newDoor(t, "interactive expired", "right")
	d.dial(t, "more than a password")
	d.wantSent(t, "right")
}

func TestAPasswordServesWhenAKeyStaysLocked(t *testing.T) {
	d := newDoor(t, "password", "right")
	d.Key, _ = newKey(t, "passphrase")
	d.dial(t, "")
	d.wantSent(t, "right")
}

func TestAPasswordGoesOnlyToANodeWhoseKeyIsKnown(t *testing.T) {
	d := newDoor(t, "password", "right")
	d.KnownHostsFile = write(t, t.TempDir()+"/known_hosts", "")
	own := d.HostKey
	_, other := newKey(t, "")
	d.HostKey = formatKey(other)
	d.dial(t, "has changed")
	d.HostKey = ""
	d.dial(t, "is unknown")

	write(t, d.KnownHostsFile, fmt.Sprintf("[127.0.0.1]:%d %s\n", d.Port, own))
	d.ProxyJump, d.Port = fmt.Sprintf("root@127.0.0.1:%d", d.Port), 1
	d.dial(t, "jump host 127.0.0.1: 127.0.0.1:")
	d.wantSent(t)
}

func TestAPasswordCannotBePrinted(t *testing.T) {
	p := NewPassword("hunter2")
	if text := fmt.Sprintf("%v %+v %#v", p, p, p); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}
