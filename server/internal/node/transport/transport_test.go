package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/testkit/loopback"
	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/server/internal/node/transport/payload"
	"suil.dev/suil/server/internal/testkit/testpayload"
)

// newNode returns a target on loopback, and the folder that its executor is pushed to.
func newNode(t *testing.T) (Target, string) {
	t.Helper()
	home, key := t.TempDir(), filepath.Join(t.TempDir(), "key")
	public, err := loopback.NewKey(key)
	if err != nil {
		t.Fatal(err)
	}
	node, err := loopback.Start(home, public)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { node.Close() })
	return Target{
		Host: "127.0.0.1", Port: node.Port, User: "demo", Key: key, HostKey: node.HostKey,
		Sudo: new(false), ExecutorDirs: []string{"~"},
	}, home
}

func newConnector(t *testing.T) *Connector {
	t.Helper()
	c := NewConnector(Options{SSHConfig: "none", Executors: testpayload.Executors(t)})
	t.Cleanup(func() { c.Close() })
	return c
}

func connect(t *testing.T, c *Connector, target Target, p Purpose) *Session {
	t.Helper()
	s, err := c.Connect(t.Context(), target, p)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	if err := ping(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	return s
}

// ping calls a method that only a running executor can say it does not have.
func ping(ctx context.Context, s *Session) error {
	err := s.Invoke(ctx, "/none.Service/Method", &emptypb.Empty{}, &emptypb.Empty{})
	if status.Code(err) == codes.Unimplemented {
		return nil
	}
	return s.Explain(err)
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(fault.Text(err), text) {
			t.Fatalf("got error %v, want one with %q", err, text)
		}
	}
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); len(left) > 0 || err != nil {
		t.Errorf("%s holds %v (%v), want nothing", dir, left, err)
	}
}

func script(text string) program {
	return program{choose: func(_, _ string) (*payload.Payload, error) {
		return payload.New([]byte("#!/bin/sh\n" + text + "\n")), nil
	}}
}

func TestExecutorRemovesItselfAndExitsOnClose(t *testing.T) {
	t.Parallel()
	target, home := newNode(t)
	s := connect(t, newConnector(t), target, Purpose{})
	wantEmpty(t, home)

	s.conn.Close()
	<-s.process.ended
	if !s.process.exited || s.process.status != 0 {
		t.Errorf("after its input ended, %s", s.process.exitReason())
	}
}

func TestLocalTransport(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("SUIL_NODE_LOCK", dir)
	connect(t, newConnector(t), Target{Local: true, Sudo: new(false), ExecutorDirs: []string{dir}}, Purpose{})
	wantEmpty(t, dir)
}

func TestLocalNodeDoesNotInheritTheServersSecrets(t *testing.T) {
	t.Setenv("SUIL_AGE_KEY", "secret")
	target := Target{Local: true, Sudo: new(false), ExecutorDirs: []string{t.TempDir()}}
	_, err := newConnector(t).start(t.Context(), target, script(`echo "key=[$SUIL_AGE_KEY]" >&2`))
	wantError(t, err, "key=[]")
}

func TestConfinedServerRefusesLocalTransport(t *testing.T) {
	t.Parallel()
	_, err := NewConnector(Options{Confined: true}).Connect(t.Context(), Target{Local: true}, Purpose{})
	wantError(t, err, "may not use transport: local")
}

func TestLockNamesItsHolderAndEndsWithItsProcess(t *testing.T) {
	t.Parallel()
	target, _ := newNode(t)
	c := newConnector(t)
	first := connect(t, c, target, Purpose{Holder: "run 7 by o'brien $(id)"})

	_, err := c.Connect(t.Context(), target, Purpose{Holder: "run 8"})
	wantError(t, err, "locked by run 7 by o'brien $(id) (process ")
	if !errors.Is(err, ErrLocked) {
		t.Errorf("%v is not ErrLocked", err)
	}
	connect(t, c, target, Purpose{ReadOnly: true})

	_, digits, _ := strings.Cut(fault.Text(err), "(process ")
	digits, _, _ = strings.Cut(digits, ")")
	pid, err := strconv.Atoi(digits)
	if err != nil || pid <= 1 {
		t.Fatalf("the holder's process is %q", digits)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	<-first.process.ended
	wantError(t, ping(t.Context(), first), "lost the executor", "signal 9")
	connect(t, c, target, Purpose{})
}

func TestExecutorDirsAreTriedInOrderAndStayText(t *testing.T) {
	t.Parallel()
	target, home := newNode(t)
	const odd = `it's a "$(touch pwned)" \ dir`
	if err := os.Mkdir(filepath.Join(home, odd), 0o700); err != nil {
		t.Fatal(err)
	}
	c := newConnector(t)

	target.ExecutorDirs = []string{"/no/such/folder", "~/" + odd, "~"}
	_, err := c.start(t.Context(), target, script(`printf %s "$0" >&2`))
	wantError(t, err, filepath.Join(home, odd, "suil-executor."))

	target.ExecutorDirs = []string{"/no/such/folder", "/dev/null"}
	wantError(t, c.ConfirmLogin(t.Context(), target), "/no/such/folder: No such file", "/dev/null: Not a directory", "executor_dirs")

	target.ExecutorDirs = []string{"-p"}
	wantError(t, c.ConfirmLogin(t.Context(), target), "neither an absolute path")
}

func TestDamagedUploadIsNeverRun(t *testing.T) {
	const intact = "#!/bin/sh\ntouch ~/ran\n"
	upload := func(t *testing.T, target Target, p *payload.Payload) error {
		t.Helper()
		_, err := newConnector(t).start(t.Context(), target, program{
			choose: func(_, _ string) (*payload.Payload, error) { return p, nil },
		})
		return err
	}

	t.Run("gzipped", func(t *testing.T) {
		target, home := newNode(t)
		damaged := payload.New([]byte(intact))
		stream := damaged.Gzipped()
		stream[len(stream)-8]++ // The trailer is a CRC and a length, of four bytes each.
		wantError(t, upload(t, target, damaged), "crc error")
		wantEmpty(t, home)
	})
	t.Run("zstd", func(t *testing.T) {
		target, home := newNode(t)
		damaged := withZstd(t, "#!/bin/sh\necho from gzip instead >&2\n", intact)
		damaged.Zstd[len(damaged.Zstd)-1]++ // It ends with a checksum.
		wantError(t, upload(t, target, damaged), "from gzip instead")
		wantEmpty(t, home)
	})
	t.Run("plain", func(t *testing.T) {
		home, tools := t.TempDir(), t.TempDir()
		if err := os.WriteFile(filepath.Join(tools, "cat"), []byte("#!/bin/sh\nsed s/ran/run/\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		t.Setenv("HOME", home)
		t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
		target := Target{Local: true, Sudo: new(false), ExecutorDirs: []string{"~"}}
		wantError(t, upload(t, target, payload.New([]byte(intact))), "does not match its checksum")
		wantEmpty(t, home)
	})
}

// withZstd returns the payload of a program, with the zstd of another.
func withZstd(t *testing.T, program, other string) *payload.Payload {
	t.Helper()
	if _, err := exec.LookPath("zstd"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	p := payload.New([]byte(program))
	p.Zstd = encoder.EncodeAll([]byte(other), nil)
	return p
}

func TestANodeThatHasZstdGetsThat(t *testing.T) {
	t.Parallel()
	target, _ := newNode(t)
	both := withZstd(t, "#!/bin/sh\necho from gzip >&2\n", "#!/bin/sh\necho from zstd >&2\n")
	_, err := newConnector(t).start(t.Context(), target, program{choose: func(_, _ string) (*payload.Payload, error) { return both, nil }})
	wantError(t, err, "from zstd")

	if packed, err := pack(both, []string{"cat", "gzip"}); err != nil || !bytes.Equal(packed.content, both.Gzipped()) {
		t.Errorf("a node without zstd gets what %s unpacks (%v)", packed.unpacker, err)
	}
}

func TestClosingASessionDoesNotWaitForTheNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent, end := io.Pipe()
		deaf, stdin := io.Pipe()
		s, err := newSession(watch(&shell{
			user: "admin", stdin: stdin, stdout: silent, stderr: silent,
			wait:   func() (int, bool) { return 0, false },
			hangUp: func() { _, _ = end.Close(), deaf.Close() },
		}, "prompt"))
		if err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		if err := s.Close(); err != nil || time.Since(start) > 0 {
			t.Errorf("Close took %s (%v)", time.Since(start), err)
		}
		<-s.process.ended
	})
}

func TestProgramThatFailsIsQuotedHarmlesslyAndRemoved(t *testing.T) {
	t.Parallel()
	target, home := newNode(t)
	_, err := newConnector(t).start(t.Context(), target, script(`printf 'no \033[2Jgood\n' >&2; exit 3`))
	wantError(t, err, "the executor did not start: no [2Jgood")
	wantEmpty(t, home)
}

func TestProgramThatNeverGreetsRunsOutOfTime(t *testing.T) {
	t.Parallel()
	target, _ := newNode(t)
	silent := script("cat >/dev/null")
	silent.startDelay = 100*time.Millisecond - defaultTimeout
	_, err := newConnector(t).start(t.Context(), target, silent)
	wantError(t, err, "waited 100ms for the executor to start", "deployment.timeout")
}

func TestConfirmLoginWorksWhileTheNodeIsLocked(t *testing.T) {
	t.Parallel()
	target, home := newNode(t)
	c := newConnector(t)
	connect(t, c, target, Purpose{})
	if err := c.ConfirmLogin(t.Context(), target); err != nil {
		t.Error(err)
	}
	wantEmpty(t, home)
}

func TestExecutorForAnotherMachineIsRefused(t *testing.T) {
	t.Parallel()
	executors := payload.NewExecutors(testbin.Executor(t))
	other := map[string]string{"amd64": "aarch64", "arm64": "x86_64"}[runtime.GOARCH]
	_, err := executors.For("Linux", other)
	wantError(t, err, "is not a program for linux/")
	_, err = executors.For("FreeBSD", "amd64")
	wantError(t, err, "runs FreeBSD on amd64")
}
