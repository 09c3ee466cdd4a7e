package secretfile

import (
	"fmt"
	"os"
	"slices"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
)

// Audiences says who may open the secrets of each file.
type Audiences struct {
	// Site has the site's recipients. If they differ by path, aliases has its files.
	Site    site.Recipients
	aliases aliases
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
	keys, _, err := a.fromSite(file)
	if err != nil {
		return secret.Audience{}, err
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
	_, rule, _ := a.fromSite(file) // The error shows when the file's audience is asked for.
	return rule
}

// fromSite returns the keys that the site gives a file, and the index of their rule, or -1.
func (a Audiences) fromSite(file string) (keys []secret.Recipient, rule int, err error) {
	if len(a.Site.Rules) == 0 {
		return a.Site.Keys, -1, nil
	}
	if file == "" {
		return nil, -1, fault.Errorf("the site's recipients differ by path").Hint("name the file that the secret goes in, with --for")
	}
	names := a.aliases.names(file)
	if len(names) == 0 {
		return nil, -1, fault.Errorf("%s is not a data file of the site, whose recipients differ by path", file).
			Hint("name a YAML file in data/ or modules/ by its path from the current folder, or name the recipients with -r")
	}
	if keys, rule, err = a.Site.For(names); err == nil && len(keys) == 0 {
		err = fault.Errorf("no recipients cover %s", file).Hint("add it to recipients in data/common.yaml")
	}
	return keys, rule, err
}

// checkDestination refuses a file that gets the default keys only because its name may be mistyped.
func (a Audiences) checkDestination(file string) error {
	if len(a.Site.Rules) == 0 || len(a.Chosen) > 0 {
		return nil
	}
	if _, err := os.Stat(file); err != nil && a.rule(file) < 0 {
		return fault.NotFound.Errorf("there is no file %s, and no rule in recipients covers that path", file).Hint("correct the path, or create the file first")
	}
	return nil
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
	a = Audiences{Own: keys.Recipients(), Reset: s.ResetRecipients}
	if s.Site != "" {
		if a.Site, err = site.ReadRecipients(os.DirFS(s.Site)); err != nil {
			return a, err
		}
	}
	if len(a.Site.Rules) > 0 && len(s.Recipients) == 0 {
		files, err := s.dataFiles()
		if err != nil {
			return a, err
		}
		a.aliases = newAliases(s.Site, files)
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
