package server

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/authoring/scaffold"
	"suil.dev/suil/server/internal/authoring/secretfile"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/snapshot"
)

// InitSite writes a small working site into dir, and returns the paths it wrote
// there. It overwrites nothing. Applying the site changes only dir/sandbox.
func InitSite(dir string) (created []string, err error) { return scaffold.Site(dir) }

// PackedSite is a site, ready to be pushed to a server.
type PackedSite struct {
	// Revision is the id that a server will give it.
	Revision string
	// Commit is the Git commit that it matches, if there is one.
	Commit string
	// Files holds the site's own files, and no link.
	Files fs.FS
}

// PackSite reads the site in dir, with the answers of a classifier if one is named.
func PackSite(ctx context.Context, dir, classifier string) (*PackedSite, error) {
	snap, err := snapshot.NewFolder(dir, filepath.Join(dir, ".suil")).Snapshot(ctx)
	if err == nil && classifier != "" {
		snap, err = site.Classify(ctx, snap, classifier)
	}
	if err != nil {
		return nil, err
	}
	return &PackedSite{Revision: snap.ID(), Commit: snap.Commit(), Files: snap}, nil
}

// DescribeCheckout fills in what a push of the site in dir says of its Git checkout.
// Current is the checkout of the server's current revision, and may be nil.
func DescribeCheckout(ctx context.Context, dir string, current *suilv1.Checkout, header *suilv1.PushHeader) {
	header.Checkout = cmp.Or(snapshot.ReadCheckout(ctx, dir), new(suilv1.Checkout)) // A copy outside Git may be as stale as any.
	if header.GetCheckout().GetHead() != "" && snapshot.Follows(ctx, dir, current) {
		header.Follows, header.CommittedSince = current.GetHead(), snapshot.CommittedSince(ctx, dir, current)
	}
}

// GenerateKey writes a new age key to a file that only its owner can read, and
// returns the public key. It refuses to overwrite a file.
func GenerateKey(path string) (recipient string, err error) { return secretfile.GenerateKey(path) }

// Secrets encrypts, decrypts, edits and rotates the secrets of a site.
type Secrets = secretfile.Secrets
