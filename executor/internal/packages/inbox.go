package packages

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// An inbox keeps package files in a private folder, until it is closed.
type inbox struct {
	// suffix is how the package manager knows a package file.
	suffix string
	dir    string
	// paths holds the files that have been received, by package.
	paths map[string]string
}

func (b *inbox) close() {
	if b.dir != "" {
		os.RemoveAll(b.dir)
	}
}

// receive reads each of op's files from content, up to the next io.EOF.
func (b *inbox) receive(op *executorv1.ChangePackages, content io.Reader) error {
	b.paths = make(map[string]string)
	for _, change := range op.GetChanges() {
		if !hasFile(change) {
			continue
		}
		want := change.GetFile().GetSha256()
		path, sum, err := b.put(want+b.suffix, content)
		if err != nil {
			return fmt.Errorf("receive the file of %s: %w", change.GetName(), err)
		} else if sum != want {
			return fmt.Errorf("the file of %s arrived with another hash than %s", change.GetName(), want)
		}
		b.paths[change.GetName()] = path
	}
	return nil
}

// put writes a file, and returns its path and its SHA-256.
func (b *inbox) put(name string, content io.Reader) (path, sum string, err error) {
	if b.dir == "" {
		// /tmp may be in memory, and a package may be large.
		if b.dir, err = os.MkdirTemp("/var/tmp", "suil-packages-"); err != nil {
			return "", "", err
		}
	}
	f, err := os.Create(b.dir + "/" + name)
	if err != nil {
		return "", "", err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(f, hash), content)
	return f.Name(), hex.EncodeToString(hash.Sum(nil)), errors.Join(err, f.Close())
}

// packageAt returns the package whose file was received at a path, or "".
func (b *inbox) packageAt(path string) string {
	for name, own := range b.paths {
		if own == path {
			return name
		}
	}
	return ""
}
