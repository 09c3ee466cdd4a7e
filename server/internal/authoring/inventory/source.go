package inventory

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
)

// maxListing is the size of the largest file that is read.
const maxListing = 256 << 20

// source is all that is known of an inventory.
type source struct {
	// listing has each host's variables as Ansible resolves them. What is from a vault file is marked as vaulted.
	*listing
	// declared has the groups' own variables, apart from those in vault files. It is nil if they are not known.
	declared map[string]listedGroup
}

// reader gets the source of an inventory.
type reader struct {
	path          string
	passwordFiles []string
	otherVaults   []string
	passwords     passwords
	notes         *notes
}

func (r reader) read(ctx context.Context) (*source, error) {
	info, err := os.Stat(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.NotFound.Errorf("there is no inventory %s", r.path)
	} else if err != nil {
		return nil, err
	}
	saved, err := r.savedListing(info)
	if err != nil {
		return nil, err
	}
	if r.path, err = filepath.Abs(r.path); err != nil {
		return nil, err
	}
	if saved != nil {
		return r.fromSaved(saved)
	}
	return r.fromAnsible(ctx, info.IsDir())
}

// metaKey is in every listing, and in no inventory.
var metaKey = regexp.MustCompile(`"_meta"\s*:`)

// savedListing returns the listing that the path holds, or nil if that is for Ansible to read.
func (r reader) savedListing(info fs.FileInfo) (*listing, error) {
	if info.IsDir() {
		return nil, nil
	}
	f, err := os.Open(r.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxListing+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxListing {
		return nil, fault.TooLarge.Errorf("%s has more than %d MiB", r.path, maxListing>>20)
	}
	if data, err = input.Text(data); err != nil {
		return nil, fault.Invalid.Errorf("%s: %w", r.path, err)
	}
	if info.Mode().IsRegular() && (!bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) || !metaKey.Match(data)) {
		return nil, nil
	}
	l, err := parseListing(data)
	if err != nil {
		return nil, fault.Invalid.Errorf("%s: %w", r.path, err)
	}
	return l, nil
}

// fromSaved resolves the hosts' variables if the listing has not, and marks those that may be from a vault file.
func (r reader) fromSaved(l *listing) (*source, error) {
	src := &source{listing: l}
	if !l.hasGroupVars() {
		return src, r.markSaved(src, r.path)
	}
	r.notes.add("", filepath.Base(r.path), "it was made with --export, which does not show that group_vars override the inventory's own group variables")
	src.declared = l.groups
	groups, err := l.ranking(l.groups)
	if err != nil {
		return nil, err
	}
	for host, own := range l.hosts {
		resolved := make(variables)
		for _, g := range groups {
			if g.hosts[host] {
				maps.Copy(resolved, l.groups[g.name].Vars)
			}
		}
		delete(resolved, priorityVariable)
		maps.Copy(resolved, own)
		l.hosts[host] = resolved
	}
	return src, r.markSaved(src, r.path)
}

// fromAnsible lists the inventory without its vault files or any password, so that nothing in that answer
// can be secret. With passwords it lists the whole inventory too, and whatever differs was in a vault.
func (r reader) fromAnsible(ctx context.Context, isFolder bool) (*source, error) {
	a, err := newAnsible(r.path, isFolder)
	if err != nil {
		return nil, err
	}
	defer a.close()
	public, warnings, err := a.listWithoutVaults(ctx)
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		r.notes.add("", "Ansible warns", warning)
	}
	exported, _, err := a.listWithoutVaults(ctx, "--export")
	if err != nil {
		return nil, err
	}
	src := &source{listing: public, declared: exported.groups}
	switch {
	case len(a.vaults) == 0:
	case r.passwords.given():
		if src.listing, err = a.listWith(ctx, r.passwordFiles); err != nil {
			return nil, err
		}
		for host, vars := range src.hosts {
			src.hosts[host] = markChanges(vars, public.hosts[host])
		}
	case len(public.hosts) == 0:
		return nil, fault.Invalid.Errorf("the inventory has no host without its vaults: %s", firstFew(a.vaults)).Hint("give --vault-password-file")
	default:
		for _, vault := range a.vaults {
			r.notes.add("", vault, "it is a vault, and is left out, so any value that it overrides is wrong; give --vault-password-file")
		}
	}
	if output := a.savedOutput(ctx); output != "" {
		return src, r.markSaved(src, output)
	}
	return src, ctx.Err()
}
