package adhoc

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

const (
	maxPath = 4096
	// partSize is how much of a file the node and the server hold at a time.
	partSize = 2 << 20
	// checkedAtOnce is how many parts the node hashes in one exchange.
	checkedAtOnce = 32
	// maxUnsized bounds a file that says it is empty and is not, as those in /proc do.
	maxUnsized = 256 << 20
)

// Fetch is a file to copy from nodes.
type Fetch struct{ Call *suilv1.FetchCall }

// Validate reports what is wrong with the call.
func (f Fetch) Validate() error {
	switch name := f.Call.GetPath(); {
	case len(name) > maxPath || strings.ContainsRune(name, 0):
		return fmt.Errorf("the path is longer than %d bytes, or has a NUL byte in it", maxPath)
	case !path.IsAbs(name) || path.Clean(name) == "/":
		return fmt.Errorf("%q is not the absolute path of a file", name)
	case slices.Contains(strings.Split(name, "/"), ".."):
		return fmt.Errorf("the path %q has .. in it", name)
	}
	return nil
}

// Catalog returns the record of what is read from a node.
func (f Fetch) Catalog(node string) (*catalog.Catalog, error) {
	name := f.Call.GetPath()
	return newCatalog(node, "fetch", kind.ID{Kind: "file", Name: name}, &kind.File{Path: name})
}

// Changes reports that a fetch leaves its node as it is.
func (Fetch) Changes() bool { return false }

// Run finds out whether the file can be read. Its report has nothing of the content.
func (f Fetch) Run(ctx context.Context, conn grpc.ClientConnInterface, c *catalog.Catalog, _ *secret.StoreKey) (*suilv1.Report, error) {
	_, err := f.read(ctx, execclient.New(conn), 0, 1)
	if _, ok := errors.AsType[unreadableError](err); ok {
		return newReport(c, suilv1.Outcome_OUTCOME_FAILED, err.Error()), nil
	}
	return newReport(c, suilv1.Outcome_OUTCOME_UNCHANGED, ""), err
}

// Copy passes the file to write, part by part. It copies a file that grows meanwhile, such as
// a log, as far as it went at the start. It fails if the file is replaced, cut short or
// overwritten, and what write has had is then no copy.
func (f Fetch) Copy(ctx context.Context, conn grpc.ClientConnInterface, write func([]byte) error) error {
	client := execclient.New(conn)
	var first *executorv1.PathState
	var copied []copiedPart
	for offset := int64(0); ; offset += partSize {
		part, err := f.read(ctx, client, offset, partSize)
		if err != nil {
			return err
		}
		if first == nil {
			first = &executorv1.PathState{Inode: part.GetInode(), Size: part.GetSize(), Ctime: part.GetCtime()}
		}
		content, left := part.GetContent(), first.GetSize()-offset
		last := len(content) < partSize
		switch {
		case part.GetInode() != first.GetInode(), part.GetSize() < first.GetSize(), offset > 0 && last && int64(len(content)) < left:
			return fmt.Errorf("%s was replaced or cut short while it was read", f.Call.GetPath())
		case first.GetSize() <= 0 && offset >= maxUnsized:
			return fmt.Errorf("%s has no size, and no end in its first %d MiB", f.Call.GetPath(), maxUnsized>>20)
		case first.GetSize() > 0 && int64(len(content)) >= left:
			content, last = content[:left], true
		}
		if err := write(content); err != nil {
			return err
		}
		if first.GetSize() > 0 {
			copied = append(copied, copiedPart{offset, int64(len(content)), fmt.Sprintf("%x", sha256.Sum256(content))})
		}
		if last {
			return f.check(ctx, client, first, copied)
		}
	}
}

// copiedPart is what is remembered of a part that has been passed on.
type copiedPart struct {
	offset, size int64
	sha256       string
}

// check fails unless the file still has the parts that were copied. Its times
// cannot tell: they change for a log that only grows, and may not for a file that is mapped.
func (f Fetch) check(ctx context.Context, client *execclient.Client, first *executorv1.PathState, copied []copiedPart) error {
	name := f.Call.GetPath()
	for parts := range slices.Chunk(copied, checkedAtOnce) {
		probes := make([]*executorv1.Probe, len(parts))
		for i, part := range parts {
			probe := &executorv1.PathProbe{Path: name, Follow: true, Part: true, Hash: true, Offset: part.offset, ContentLimit: part.size}
			probes[i] = kind.PathProbe(probe)
		}
		answers, err := client.Observe(ctx, probes)
		if err != nil {
			return err
		}
		for i, part := range parts {
			now := answers[i].GetPath()
			// One read is whole unless that very file was written to. Those in /sys differ each time without that.
			whole := len(copied) == 1 && (now.GetInode() != first.GetInode() || now.GetCtime() == first.GetCtime())
			if !whole && now.GetSha256() != part.sha256 {
				return fmt.Errorf("%s was overwritten or replaced while it was read", name)
			}
		}
	}
	return nil
}

// unreadableError says that the node answered, and has no file to give.
type unreadableError string

func (e unreadableError) Error() string { return string(e) }

func (f Fetch) read(ctx context.Context, client *execclient.Client, offset, size int64) (*executorv1.PathState, error) {
	name := f.Call.GetPath()
	probe := &executorv1.PathProbe{Path: name, Follow: true, Part: true, Offset: offset, ContentLimit: size}
	answers, err := client.Observe(ctx, []*executorv1.Probe{kind.PathProbe(probe)})
	if err != nil {
		return nil, err
	}
	switch state := answers[0].GetPath(); {
	case state == nil:
		return nil, unreadableError(answers[0].GetError())
	case state.GetType() == executorv1.PathType_PATH_TYPE_UNSPECIFIED:
		return nil, unreadableError(name + " does not exist")
	case state.GetType() == executorv1.PathType_PATH_TYPE_DIRECTORY:
		return nil, unreadableError(name + " is a directory")
	case state.GetType() != executorv1.PathType_PATH_TYPE_FILE:
		return nil, unreadableError(name + " is not a regular file")
	default:
		return state, nil
	}
}
