package secretfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
)

// Audiences says who may open the secrets of each file.
type Audiences struct {
	// Root is the site's folder, and Site its recipients.
	Root string
	Site site.Recipients
	// Extra are added to the site's. Own stand in where that leaves nobody.
	Extra, Own []secret.Recipient
	// Chosen, if there are any, replace all those, and any that a secret has of its own.
	Chosen []secret.Recipient
	// Reset takes from each secret the recipients that it has of its own.
	Reset bool
}

// of returns the audience of a new secret in a file.
func (a Audiences) of(file string) (secret.Audience, error) {
	if len(a.Chosen) > 0 {
		return secret.Audience{Recipients: distinct(a.Chosen), Chosen: true}, nil
	}
	keys, _ := a.Site.For(a.inSite(file))
	switch {
	case len(a.Site.Rules) > 0 && file == "":
		return secret.Audience{}, fault.Errorf("the site's recipients differ by path").Hint("name the file that the secret goes in, with --for")
	case len(a.Site.Rules) > 0 && len(keys) == 0:
		return secret.Audience{}, fault.Errorf("no recipients cover %s", file).Hint("add it to recipients in data/common.yaml")
	}
	if keys = slices.Concat(keys, a.Extra); len(keys) == 0 {
		keys = a.Own
	}
	if len(keys) == 0 {
		return secret.Audience{}, fault.Errorf("there is nobody to encrypt to").
			Hint("`suilctl secret keygen` makes a key; list public keys under recipients in data/common.yaml")
	}
	return secret.Audience{Recipients: distinct(keys)}, nil
}

// after returns the audience of a secret that takes the place of another.
func (a Audiences) after(old secret.Header, file string) (secret.Audience, error) {
	if len(old.Chosen) > 0 && !a.overrides() {
		return secret.Audience{Recipients: old.Chosen, Chosen: true}, nil
	}
	return a.of(file)
}

// overrides reports whether the user has said who gets every secret.
func (a Audiences) overrides() bool { return a.Reset || len(a.Chosen) > 0 }

// rule returns a number that is the same for files that get the same recipients from the site.
func (a Audiences) rule(file string) int {
	_, rule := a.Site.For(a.inSite(file))
	return rule
}

// inSite returns a file's path from the site's folder, with links resolved.
func (a Audiences) inSite(file string) string {
	relative, err := filepath.Rel(resolve(a.Root), resolve(file))
	if err != nil {
		return file
	}
	return filepath.ToSlash(relative)
}

// resolve returns an absolute path without links. The file need not exist.
func resolve(file string) string {
	file, _ = filepath.Abs(file) // It fails only without a working folder, which leaves no path in the site.
	if target, err := filepath.EvalSymlinks(file); err == nil || filepath.Dir(file) == file {
		return target
	}
	return filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file))
}

// leavesOut reports whether the user has keys, and none of them is in an audience.
func (a Audiences) leavesOut(audience secret.Audience) bool {
	return len(a.Own) > 0 && !slices.ContainsFunc(a.Own, func(own secret.Recipient) bool { return slices.ContainsFunc(audience.Recipients, own.Equal) })
}

func distinct(recipients []secret.Recipient) (each []secret.Recipient) {
	for _, r := range recipients {
		if !slices.ContainsFunc(each, r.Equal) {
			each = append(each, r)
		}
	}
	return each
}

func (s Secrets) audiences(keys *secret.Keys) (a Audiences, err error) {
	a = Audiences{Root: s.Site, Own: keys.Recipients(), Reset: s.ResetRecipients}
	if s.Site != "" {
		if a.Site, err = site.ReadRecipients(os.DirFS(s.Site)); err != nil {
			return a, err
		}
	}
	if len(s.Recipients) > 0 {
		a.Chosen, err = parseRecipients(s.Recipients)
	} else {
		a.Extra, err = parseRecipients(s.ExtraRecipients)
	}
	return a, err
}

func parseRecipients(texts []string) ([]secret.Recipient, error) {
	recipients := make([]secret.Recipient, len(texts))
	for i, text := range texts {
		var err error
		if recipients[i], err = secret.ParseRecipient(text); err != nil {
			return nil, fmt.Errorf("recipient %d: %w", i+1, err)
		}
	}
	return recipients, nil
}
