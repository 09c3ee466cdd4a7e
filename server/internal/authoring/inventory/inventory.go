// Package inventory does the work of `suilctl inventory import`.
//
// Ansible parses the inventory, and says what each host's variables come to (source.go). Saved output
// does not say what was in a vault, so the vaults behind it are asked (saved.go). The variables are
// translated (translate.go), what hosts share moves into their groups (share.go), and each file gets
// the merge tags that make Suil arrive at Ansible's answer (layer.go).
package inventory

import (
	"context"
	"maps"
	"slices"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/authoring/secretfile"
)

// NoOtherVaults says that saved output has no values from a vault that is not near it.
const NoOtherVaults = "none"

// Import is one import of an inventory into a site.
type Import struct {
	// Inventory is a path that ansible-inventory can read, or a file with its output.
	Inventory string
	// Site is the site's folder. If that holds no site, one is started there.
	Site string
	// PasswordFiles open the vaults. Without any, what is in a vault is left out.
	PasswordFiles []string
	// OtherVaults are the inventories or vault files behind saved output that are not near it, or just [NoOtherVaults].
	// Saved output is refused without them, since it has the values of any vault in the clear.
	OtherVaults []string
	Secrets     secretfile.Secrets
}

// Result is what an import did.
type Result struct {
	// Created holds the paths of the new files, within the site.
	Created       []string
	Nodes, Groups int
	// Notes say what was not carried over as it was. They name variables, and never give a value.
	Notes []string
}

// Run writes a file for each host and each group. It writes all of them or none, and overwrites nothing.
func (im Import) Run(ctx context.Context) (Result, error) {
	passwords, err := readPasswords(ctx, im.PasswordFiles)
	if err != nil {
		return Result{}, err
	}
	notes := new(notes)
	src, err := reader{im.Inventory, im.PasswordFiles, im.OtherVaults, passwords, notes}.read(ctx)
	if err != nil {
		return Result{}, err
	}
	f, err := arrange(src, translator{passwords, notes})
	if err != nil {
		return Result{}, err
	} else if len(f.nodes) == 0 {
		return Result{}, fault.Invalid.Errorf("%s has no host that could be a node", im.Inventory).
			Hint("Ansible also lists nothing for an inventory that it cannot parse: try `ansible-inventory -i PATH --list`")
	}
	f.share()
	files, err := newWriter(im, notes).render(f.layers())
	if err != nil {
		return Result{}, err
	}
	if err := create(im.Site, files); err != nil {
		return Result{}, err
	}
	return Result{Created: slices.Sorted(maps.Keys(files)), Nodes: len(f.nodes), Groups: len(f.groups), Notes: notes.lines()}, nil
}
