package kind

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/url"
	"strings"
)

// Fetcher gets content onto the server, so that nodes need no internet access.
type Fetcher interface {
	// Fetch returns what is at a URL, which must have the given hash.
	Fetch(ctx context.Context, url, sha256 string) (*Blob, error)
	// Unpack returns an archive's members, in its order.
	Unpack(ctx context.Context, archive *Blob) ([]Member, error)
	// ReadPackage returns what a .deb or an .rpm says of itself.
	ReadPackage(*Blob) (*PackageFile, error)
}

// Origin is the attributes that say where content comes from.
type Origin struct {
	URL    string `attr:"url,meta" doc:"An http or https URL. The server fetches it, and keeps a copy."`
	Source *Blob  `attr:"source" doc:"A file of the module or site, instead of a URL."`
	SHA256 string `attr:"sha256" doc:"The content's SHA-256, in hexadecimal. Required with a URL."`
}

func (o Origin) validate() error {
	if sum, err := hex.DecodeString(o.SHA256); o.SHA256 != "" && (err != nil || len(sum) != sha256.Size) {
		return invalid("sha256", "must be 64 hexadecimal digits")
	}
	if (o.URL == "") == (o.Source == nil) {
		return invalid("", "needs either url or source")
	}
	if o.Source != nil {
		if o.sha256() != o.Source.SHA256 {
			return invalid("sha256", "is not that of the source, which is %s", o.Source.SHA256)
		}
		return nil
	}
	if u, err := url.Parse(o.URL); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return invalid("url", "must be an http or https URL")
	}
	if o.SHA256 == "" {
		return invalid("sha256", "is required with a url").hint("download the file once, and run sha256sum on it")
	}
	return nil
}

func (o Origin) sha256() string {
	if o.SHA256 == "" && o.Source != nil {
		return o.Source.SHA256
	}
	return strings.ToLower(o.SHA256)
}

func (o Origin) blob(ctx context.Context, f Fetcher) (*Blob, error) {
	if o.Source != nil {
		return o.Source, nil
	}
	return f.Fetch(ctx, o.URL, o.sha256())
}

func (o Origin) opener(f Fetcher) Opener {
	return func(ctx context.Context) (io.ReadCloser, error) {
		blob, err := o.blob(ctx, f)
		if err != nil {
			return nil, err
		}
		return blob.Open()
	}
}
