package site

import (
	"io/fs"
	"path"
	"slices"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Recipients says which public keys a site's secrets are encrypted to.
type Recipients struct {
	// Keys are for the files that no rule covers.
	Keys  []secret.Recipient
	Rules []RecipientRule
}

// RecipientRule gives some of a site's files their own recipients.
type RecipientRule struct {
	// Paths are patterns, as for [path.Match]. One that matches a folder covers all in it.
	Paths []string
	Keys  []secret.Recipient
}

// ReadRecipients reads nothing but the recipients, so it works while the rest of the site is broken.
func ReadRecipients(fsys fs.FS) (Recipients, error) {
	common, err := readCommon(fsys)
	if err != nil {
		return Recipients{}, err
	}
	f := fields{Value: common, problems: &problem.List{}}
	return readRecipients(f), f.problems.Err()
}

func readRecipients(f fields) (r Recipients) {
	for _, item := range f.Get("recipients").AsList() {
		if !item.Is(yamltree.Map) {
			key, err := asRecipient(item)
			f.note("recipients", err)
			r.Keys = append(r.Keys, key)
			continue
		}
		rule := readFields(item, "recipients", f.problems, "paths", "keys")
		if len(rule.Get("paths").AsList()) == 0 || len(rule.Get("keys").AsList()) == 0 {
			f.note("recipients", problem.Errorf(item.Pos, "a rule needs both paths and keys"))
		}
		r.Rules = append(r.Rules, RecipientRule{readList(rule, "paths", asSitePattern), readList(rule, "keys", asRecipient)})
	}
	return r
}

// For returns the keys for a file, given by its path in the site, and the index of the first
// rule that covers it, or -1.
func (r Recipients) For(file string) (keys []secret.Recipient, rule int) {
	if rule = slices.IndexFunc(r.Rules, func(rule RecipientRule) bool { return rule.covers(file) }); rule >= 0 {
		return r.Rules[rule].Keys, rule
	}
	return r.Keys, rule
}

func (r RecipientRule) covers(file string) bool {
	for ; file != "." && file != "/"; file = path.Dir(file) {
		for _, pattern := range r.Paths {
			if matches, _ := path.Match(pattern, file); matches { // asSitePattern has checked it.
				return true
			}
		}
	}
	return false
}

func asSitePattern(v *yamltree.Value) (string, error) {
	text, err := asLine(v)
	if err != nil {
		return "", err
	}
	pattern := path.Clean(text)
	_, err = path.Match(pattern, "")
	inSite := RecipientRule{Paths: []string{dataDir, "modules"}}.covers(pattern)
	if err != nil || !inSite {
		return "", problem.Errorf(v.Pos, "%q is not a pattern of paths in data/ or modules/", text).
			Hint("write it as data/env/production or data/nodes/prod-*.yaml")
	}
	return pattern, nil
}

func asRecipient(v *yamltree.Value) (secret.Recipient, error) {
	text, err := v.AsText()
	if err != nil {
		return secret.Recipient{}, err
	}
	recipient, err := secret.ParseRecipient(text)
	if err != nil {
		return secret.Recipient{}, problem.Errorf(v.Pos, "%w", err)
	}
	return recipient, nil
}
