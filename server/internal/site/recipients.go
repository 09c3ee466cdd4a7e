package site

import (
	"io/fs"
	"path"
	"slices"
	"strings"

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
	// unmatched has those of the paths that match nothing in the site.
	unmatched []*yamltree.Value
}

// ReadRecipients reads nothing but the recipients, so it works while the rest of the site is broken.
func ReadRecipients(fsys fs.FS) (Recipients, error) {
	common, err := readCommon(fsys)
	if err != nil {
		return Recipients{}, err
	}
	f := fields{Value: common, problems: &problem.List{}}
	return readRecipients(f, fsys), f.problems.Err()
}

func readRecipients(f fields, fsys fs.FS) (r Recipients) {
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
		r.Rules = append(r.Rules, RecipientRule{
			Paths: readList(rule, "paths", asSitePattern), Keys: readList(rule, "keys", asRecipient),
			unmatched: unmatched(rule.Get("paths").AsList(), fsys),
		})
	}
	return r
}

// unmatched returns the valid patterns that match no file or folder.
func unmatched(patterns []*yamltree.Value, fsys fs.FS) (idle []*yamltree.Value) {
	for _, v := range patterns {
		if pattern, err := asSitePattern(v); err == nil {
			if matches, _ := fs.Glob(fsys, pattern); len(matches) == 0 { // asSitePattern has checked it.
				idle = append(idle, v)
			}
		}
	}
	return idle
}

const mendPattern = "correct the path, create its file, or take it out: until then, no secret is encrypted that it could be meant for"

func (l *loader) checkRecipients(f fields) {
	for _, rule := range readRecipients(f, l.fsys).Rules {
		for _, v := range rule.unmatched {
			l.problems.Add(problem.Warnf(v.Pos, "recipients: %q matches no file", v.Text).Hint(mendPattern))
		}
	}
}

// For returns the keys for a file, and the index of the rule that gives them, or -1. It takes all
// the file's paths in the site, since links give it several. The first rule that covers a path decides.
func (r Recipients) For(names []string) (keys []secret.Recipient, rule int, err error) {
	keys, rule = r.Keys, -1
	passed := r.Rules
	var decided string
	for _, name := range names {
		i := slices.IndexFunc(r.Rules, func(rule RecipientRule) bool { return rule.covers(name) })
		if i < 0 {
			continue
		}
		if rule >= 0 && i != rule {
			return nil, rule, problem.Errorf(problem.Pos{File: name}, "it is the same file as %s, which has another rule in recipients", decided).
				Hint("put both in one rule, or make them two files")
		}
		keys, rule, passed, decided = r.Rules[i].Keys, i, r.Rules[:i], name
	}
	// A path that matches nothing may be mistyped, and meant for this file.
	for _, other := range passed {
		if len(other.unmatched) > 0 {
			v := other.unmatched[0]
			return nil, rule, problem.Errorf(v.Pos, "recipients: %q matches no file", v.Text).Hint(mendPattern)
		}
	}
	return keys, rule, nil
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
	if strings.Contains(pattern, "**") || strings.ContainsAny(pattern, "{}") {
		return "", problem.Errorf(v.Pos, "%q is not a pattern: it may have *, ? and [a-z], but not ** or braces", text).
			Hint("list each path; a folder covers all that is in it")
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
