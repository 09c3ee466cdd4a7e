package secretfile

import (
	"slices"
	"strings"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

// audience returns who gets a value that the user wrote. Where it may stand for several
// secrets, or be new, it gets the audience that is within all the others.
func (d *draft) audience(edited *file, s yamltree.Span) (secret.Audience, error) {
	olds, mayBeNew := d.predecessors(edited, s)
	var headers []secret.Header
	for _, o := range olds {
		h, err := secret.ReadHeader(o.span.Text)
		if err != nil {
			return secret.Audience{}, err
		}
		headers = append(headers, h)
	}
	if mayBeNew {
		headers = append(headers, secret.Header{})
	}
	audiences := make([]secret.Audience, len(headers))
	for i, h := range headers {
		var err error
		if audiences[i], err = d.cipher.Audiences.after(h, edited.name); err != nil {
			return secret.Audience{}, err
		}
	}
	for _, a := range audiences {
		if !slices.ContainsFunc(audiences, func(other secret.Audience) bool { return exceeds(a, other) }) {
			return a, nil
		}
	}
	return secret.Audience{}, problem.Errorf(s.Pos, "this value may take the place of a secret that has recipients of its own, so it is not clear who may read it").
		Hint("change values in one edit and keys in another, or name the recipients with -r")
}

// exceeds reports whether an audience has somebody whom another lacks.
func exceeds(a, other secret.Audience) bool {
	return slices.ContainsFunc(a.Recipients, func(r secret.Recipient) bool { return !slices.ContainsFunc(other.Recipients, r.Equal) })
}

// predecessors returns the secrets that a value may be a copy or a new version of, and whether it may be neither.
func (d *draft) predecessors(edited *file, s yamltree.Span) (olds []opened, mayBeNew bool) {
	if olds = d.openedWhere(func(o opened) bool { return o.plaintext == s.Text }); len(olds) > 0 {
		return olds, false
	}
	if len(edited.secrets) == len(d.file.secrets) && slices.Equal(strings.Fields(outsideSecrets(edited)), strings.Fields(outsideSecrets(d.file))) {
		// Only values changed, so each is where its secret was.
		was := d.file.secrets[slices.IndexFunc(edited.secrets, func(other yamltree.Span) bool { return other.Start == s.Start })]
		olds = d.openedWhere(func(o opened) bool { return o.span.Start == was.Start })
		return olds, len(olds) == 0
	}
	// lost counts the secrets that each key has lost, and kept has each key with its present values.
	lost, kept := map[string]int{}, map[[2]string]bool{}
	for _, old := range d.file.secrets {
		lost[lead(d.file.text, old)]++
	}
	for _, now := range edited.secrets {
		key := lead(edited.text, now)
		lost[key]--
		kept[[2]string{key, now.Text}] = true
	}
	key := lead(edited.text, s)
	olds = d.openedWhere(func(o opened) bool { return lead(d.file.text, o.span) == key && !kept[[2]string{key, o.plaintext}] })
	if len(olds) > 0 && lost[key] >= 0 {
		return olds, false
	}
	renamed := d.openedWhere(func(o opened) bool {
		return lost[lead(d.file.text, o.span)] > 0 && !slices.ContainsFunc(edited.secrets, func(now yamltree.Span) bool { return now.Text == o.plaintext })
	})
	return append(olds, renamed...), true
}

func (d *draft) openedWhere(test func(opened) bool) []opened {
	return slices.DeleteFunc(slices.Clone(d.opened), func(o opened) bool { return !test(o) })
}

// lead returns the word before a secret, which is its key unless it is in a list.
func lead(text string, s yamltree.Span) string {
	before := strings.TrimSpace(text[:s.Start])
	return before[strings.LastIndexAny(before, " \t\n{[,")+1:]
}
