package secretfile

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

// draft is a file with its secrets decrypted, as the editor gets it.
type draft struct {
	cipher Cipher
	file   *file
	text   string
	opened []opened
}

// opened is a secret of the file, and how the draft shows it.
type opened struct {
	span             yamltree.Span
	plaintext, shown string
}

// open decrypts the secrets that can be edited as text. A secret that none of the keys opens
// stays encrypted, but it is an error if that is true of every secret.
func (c Cipher) open(f *file) (*draft, error) {
	d := &draft{cipher: c, file: f}
	var changes []change
	var failures problem.List
	failed := 0
	for _, s := range f.secrets {
		if s.Decrypted {
			continue
		}
		plaintext, err := c.reveal(s)
		if failures.Add(err); err != nil {
			failed++
		} else if plaintext != "" && utf8.ValidString(plaintext) && s.Tag == "" { // a value takes one tag only
			// Every escape that Go writes is also valid in YAML.
			shown := rewrite(s, yamltree.TagDecrypted+" "+strconv.Quote(plaintext))
			changes, d.opened = append(changes, shown), append(d.opened, opened{s, plaintext, shown.text})
		}
	}
	if failed > 0 && failed == len(f.secrets) {
		return nil, failures.Err()
	}
	d.text = apply(f.text, changes)
	return d, nil
}

// seal returns an edited draft with its secrets encrypted again.
func (d *draft) seal(data []byte) (string, error) {
	edited, err := decode(d.file.name, data)
	if err != nil {
		return "", err
	}
	text, err := d.encrypt(edited, true)
	if err != nil {
		// A folded secret may have moved to where its old layout is wrong.
		text, err = d.encrypt(edited, false)
	}
	if err != nil {
		return "", err
	}
	return text, d.checkNothingLeaks(edited)
}

// encrypt keeps the ciphertext of each secret that has not changed, so that a
// review shows only what has.
func (d *draft) encrypt(edited *file, keepLayout bool) (string, error) {
	unclaimed := slices.Clone(d.opened)
	var changes []change
	var ciphertexts []string
	for _, s := range edited.secrets {
		if !s.Decrypted {
			ciphertexts = append(ciphertexts, s.Text)
			continue
		}
		i := slices.IndexFunc(unclaimed, func(o opened) bool { return o.plaintext == s.Text })
		if i < 0 {
			audience, err := d.audience(edited, s)
			if err != nil {
				return "", err
			}
			ciphertext, err := audience.Encrypt([]byte(s.Text))
			if err != nil {
				return "", err
			}
			changes, ciphertexts = append(changes, rewrite(s, secret.Format(ciphertext))), append(ciphertexts, ciphertext)
			continue
		}
		old := unclaimed[i]
		unclaimed = slices.Delete(unclaimed, i, i+1)
		restored := rewrite(s, secret.Format(old.span.Text))
		if keepLayout && strings.HasPrefix(edited.text[s.Start:], old.shown) {
			restored = change{s.Start, s.Start + len(old.shown), d.file.text[old.span.Start:old.span.End]}
		}
		changes, ciphertexts = append(changes, restored), append(ciphertexts, old.span.Text)
	}
	text := apply(edited.text, changes)
	if err := verify(edited.name, text, ciphertexts); err != nil {
		return "", err
	}
	_, err := yamltree.Parse(edited.name, []byte(text))
	return text, err
}

// checkNothingLeaks refuses an edit that leaves plaintext where it would not be
// encrypted: commented out, inside other text, or without its tag.
func (d *draft) checkNothingLeaks(edited *file) error {
	markers := []string{yamltree.TagDecrypted}
	for _, o := range d.opened {
		markers = append(markers, strconv.Quote(o.plaintext))
	}
	before, after := outsideSecrets(d.file), outsideSecrets(edited)
	for _, marker := range markers {
		if strings.Count(after, marker) > strings.Count(before, marker) {
			line := 1 + strings.Count(after[:strings.LastIndex(after, marker)], "\n")
			return problem.Errorf(problem.Pos{File: edited.name, Line: line}, "a secret would be saved unencrypted").
				Hint("only a whole value tagged !DEC is encrypted, and never a comment")
		}
	}
	return nil
}

// outsideSecrets returns the text of a file without its secrets. Line numbers stay the same.
func outsideSecrets(f *file) string {
	var changes []change
	for _, s := range f.secrets {
		changes = append(changes, change{s.Start, s.End, strings.Repeat("\n", strings.Count(f.text[s.Start:s.End], "\n"))})
	}
	return apply(f.text, changes)
}
