// Package download downloads files and unpacks archives on the server. It keeps
// them by hash, so that a fleet costs one download.
package download

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"suil.dev/suil/server/internal/resource/kind"
)

const (
	// maxSize limits a download, and all that one archive unpacks to.
	maxSize = 32 << 30
	// stallLimit is how long a web server may send nothing.
	stallLimit = time.Minute
	// keepUnused is how long the cache keeps what no run asks for.
	keepUnused = 30 * 24 * time.Hour
)

// Cache is a directory of fetched content. It is safe for concurrent use, and
// may be deleted between runs.
type Cache struct {
	dir      string
	inFlight singleflight.Group
	pruning  sync.Mutex
}

// New returns the cache in dir, which is made when it is first needed.
func New(dir string) *Cache { return &Cache{dir: dir} }

// Fetch implements kind.Fetcher.
func (c *Cache) Fetch(ctx context.Context, address, sha256 string) (*kind.Blob, error) {
	path, err := c.entry(ctx, sha256, func(ctx context.Context, path string) error {
		return download(ctx, address, sha256, path)
	})
	if err != nil {
		return nil, fmt.Errorf("fetch %s: %w", withoutCredentials(address), err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return blobAt(path, sha256, info.Size()), nil
}

// entry returns the path of a cache entry. If there is none, one caller has fill
// write it at a temporary path, and it is then renamed into place.
func (c *Cache) entry(ctx context.Context, name string, fill func(ctx context.Context, path string) error) (string, error) {
	path := filepath.Join(c.dir, name)
	// Other runs may be waiting for the same entry, so cancelling this run must not stop it.
	shared := context.WithoutCancel(ctx)
	done := c.inFlight.DoChan(name, func() (any, error) {
		if os.Chtimes(path, time.Time{}, time.Now()) == nil {
			return nil, nil
		}
		if err := os.MkdirAll(c.dir, 0o700); err != nil {
			return nil, err
		}
		c.prune()
		staging, err := os.MkdirTemp(c.dir, "staging-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(staging)
		if err := fill(shared, filepath.Join(staging, name)); err != nil {
			return nil, err
		}
		return nil, os.Rename(filepath.Join(staging, name), path)
	})
	select {
	case result := <-done:
		return path, result.Err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// prune removes what has gone unused. What it cannot remove only takes space.
func (c *Cache) prune() {
	c.pruning.Lock()
	defer c.pruning.Unlock()
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepUnused {
			_ = os.RemoveAll(filepath.Join(c.dir, entry.Name()))
		}
	}
}

func download(ctx context.Context, address, want, path string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("the server sent nothing for %v", stallLimit)) })
	defer stall.Stop()

	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return withoutURL(err)
	}
	// Without this the client would gunzip a .tar.gz that is served as encoded.
	req.Header.Set("Accept-Encoding", "identity")
	resp, err := (&http.Client{CheckRedirect: redirect}).Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	if resp.ContentLength > maxSize {
		return errTooLarge
	}
	got, _, err := save(path, progressReader{resp.Body, stall}, maxSize)
	if err == nil && got != want {
		err = fmt.Errorf("the content's sha256 is %s, not %s", got, want)
	}
	return err
}

var errTooLarge = fmt.Errorf("the content is larger than the limit of %d GiB", maxSize>>30)

// progressReader resets the stall timer on every read.
type progressReader struct {
	io.Reader
	stall *time.Timer
}

func (r progressReader) Read(p []byte) (int, error) {
	r.stall.Reset(stallLimit)
	return r.Reader.Read(p)
}

// save writes a new file, and returns its hash and size.
func save(path string, content io.Reader, limit int64) (string, int64, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return "", 0, err
	}
	h := sha256.New()
	size, err := io.Copy(io.MultiWriter(f, h), io.LimitReader(content, limit+1))
	if size > limit {
		err = errTooLarge
	}
	return hex.EncodeToString(h.Sum(nil)), size, errors.Join(err, f.Sync(), f.Close())
}

func blobAt(path, sha256 string, size int64) *kind.Blob {
	return &kind.Blob{SHA256: sha256, Size: size, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

// withoutCredentials drops the parts of a URL where passwords and tokens go.
func withoutCredentials(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "the url"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func withoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}

// redirect tells the next host nothing of the URL that led to it, which may hold a token.
func redirect(next *http.Request, via []*http.Request) error {
	const most = 10
	if len(via) >= most {
		return fmt.Errorf("stopped after %d redirects", most)
	}
	next.Header.Del("Referer")
	return nil
}
