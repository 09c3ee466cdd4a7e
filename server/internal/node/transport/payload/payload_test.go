package payload_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/server/internal/node/transport/payload"
)

func TestAGzipBesideTheExecutorIsSentOnlyIfItIsOfThatProgram(t *testing.T) {
	built := testbin.Executor(t)
	program, programErr := os.ReadFile(built)
	gzipped, gzipErr := os.ReadFile(built + ".gz")
	if err := errors.Join(programErr, gzipErr); err != nil {
		t.Fatal(err)
	}
	sent := func(program, beside []byte) []byte {
		t.Helper()
		path := filepath.Join(t.TempDir(), "suil-executor")
		if err := errors.Join(os.WriteFile(path, program, 0o600), os.WriteFile(path+".gz", beside, 0o600)); err != nil {
			t.Fatal(err)
		}
		p, err := payload.NewExecutors(path).For("Linux", map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH])
		if err != nil {
			t.Fatal(err)
		}
		return p.Gzipped()
	}

	if !bytes.Equal(sent(program, gzipped), gzipped) {
		t.Error("the program was compressed again")
	}

	rebuilt := slices.Clone(program)
	rebuilt[len(rebuilt)/2]++
	r, err := gzip.NewReader(bytes.NewReader(sent(rebuilt, gzipped)))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, rebuilt) {
		t.Errorf("after a rebuild, another program was sent (%v)", err)
	}
}
