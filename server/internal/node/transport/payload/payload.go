// Package payload finds the executor to push to a node: embedded in this program
// by make, or else in a file beside it.
package payload

import (
	"bytes"
	"compress/gzip"
	"debug/buildinfo"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"suil.dev/suil/internal/fault"
)

// Payload is a program to run on a node.
type Payload struct {
	// Plain returns the program itself.
	Plain func() ([]byte, error)
	// Gzipped returns it compressed.
	Gzipped func() []byte
	// Zstd, unless it is empty, is smaller than that, and quicker to unpack.
	Zstd []byte
}

// New returns the payload of a program. It is compressed when first asked for.
func New(program []byte) *Payload {
	return &Payload{
		Plain: func() ([]byte, error) { return program, nil },
		Gzipped: sync.OnceValue(func() []byte {
			// The level is valid, and a buffer takes every write.
			var out bytes.Buffer
			w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
			_, _ = w.Write(program)
			_ = w.Close()
			return out.Bytes()
		}),
	}
}

// Executors holds an executor for each architecture, loaded on first use.
type Executors struct {
	amd64, arm64 func() (*Payload, error)
}

// NewExecutors returns this program's executors or, if file is not empty, that one alone.
func NewExecutors(file string) *Executors {
	loader := func(a arch) func() (*Payload, error) {
		return sync.OnceValues(func() (*Payload, error) {
			if file != "" {
				return a.fromFile(file)
			}
			if gzipped, zstd := embedded(a.machine); gzipped != nil {
				return fromPacked(gzipped, zstd), nil
			}
			return a.besideSelf()
		})
	}
	return &Executors{amd64: loader(arch{"amd64", elf.EM_X86_64}), arm64: loader(arch{"arm64", elf.EM_AARCH64})}
}

// For returns the executor for a node, given what `uname -s` and `uname -m` print there.
func (e *Executors) For(kernel, machine string) (*Payload, error) {
	switch kernel + " " + machine {
	case "Linux x86_64":
		return e.amd64()
	case "Linux aarch64", "Linux arm64":
		return e.arm64()
	}
	return nil, fmt.Errorf("the node runs %s on %s; Suil manages Linux on amd64 and arm64", kernel, machine)
}

// fromPacked unpacks the program only once a node that cannot needs it.
func fromPacked(gzipped, zstd []byte) *Payload {
	return &Payload{
		Zstd:    zstd,
		Gzipped: func() []byte { return gzipped },
		Plain: sync.OnceValues(func() ([]byte, error) {
			r, err := gzip.NewReader(bytes.NewReader(gzipped))
			if err != nil {
				return nil, err
			}
			return io.ReadAll(r)
		}),
	}
}

type arch struct {
	name    string
	machine elf.Machine
}

func (a arch) besideSelf() (*Payload, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return nil, fmt.Errorf("looking for the executor: %w", err)
	}
	exact := filepath.Join(filepath.Dir(self), "suil-executor-"+a.name)
	p, err := a.fromFile(exact)
	if errors.Is(err, fs.ErrNotExist) {
		p, err = a.fromFile(filepath.Join(filepath.Dir(self), "suil-executor"))
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s was built without executors, and has no suil-executor beside it", filepath.Base(self))
	}
	if err != nil {
		return nil, fault.Errorf("%w", err).
			Hint("build with make, or in the same source run: CGO_ENABLED=0 GOOS=linux GOARCH=%s go build -o %s ./executor/cmd/suil-executor", a.name, exact)
	}
	return p, nil
}

func (a arch) fromFile(path string) (*Payload, error) {
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil || file.Machine != a.machine {
		return nil, fmt.Errorf("%s is not a program for linux/%s", path, a.name)
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, fmt.Errorf("%s is linked dynamically, and would depend on the node's libraries", path)
	}
	// The protocol is private to one build.
	theirs, err := buildinfo.Read(bytes.NewReader(program))
	if ours, ok := debug.ReadBuildInfo(); ok && err == nil && versionsDiffer(ours.Main, theirs.Main) {
		return nil, fmt.Errorf("%s is version %s, but this program is %s", path, theirs.Main.Version, ours.Main.Version)
	}
	p := New(program)
	// A compressed copy beside the program saves each process from making its own.
	if gzipped, err := os.ReadFile(path + ".gz"); err == nil && isGzipOf(gzipped, program) {
		p.Gzipped = func() []byte { return gzipped }
	}
	return p, nil
}

// isGzipOf reports whether a gzip ends with the program's checksum and size. The node verifies the rest against those.
func isGzipOf(gzipped, program []byte) bool {
	trailer := binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(program))
	return bytes.HasSuffix(gzipped, binary.LittleEndian.AppendUint32(trailer, uint32(len(program))))
}

func versionsDiffer(a, b debug.Module) bool {
	known := func(m debug.Module) bool { return m.Version != "" && m.Version != "(devel)" }
	return a.Path == b.Path && known(a) && known(b) && a.Version != b.Version
}
