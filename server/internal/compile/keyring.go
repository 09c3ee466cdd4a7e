package compile

import (
	"regexp"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

// keyring chooses the key for the digest of each sensitive attribute of one evaluation.
// The key is made of those of the secrets that went into the attribute, so only who can
// read them all can test a guess.
type keyring struct {
	byDigest map[string]opened
	// all is for a value that any of the secrets may have gone into.
	all secret.Digester
}

var digestText = regexp.MustCompile(`(?:hmac-)?sha256:[0-9a-f]{64}`)

// keyring returns the keys of what an evaluation could read.
func (e *evaluation) keyring(readSensitiveAnswers bool) keyring {
	k := keyring{byDigest: map[string]opened{}}
	var all []secret.Digester
	for _, v := range e.secrets {
		if o, err := e.build.vault.open(v); err == nil && !v.Unencrypted {
			k.byDigest[o.digest], all = o, append(all, o.digester)
		}
	}
	// A secret param has no key of its own, and is better hidden than the site's files are.
	if readSensitiveAnswers || e.params != nil && slices.ContainsFunc(e.secrets, func(v *yamltree.Value) bool { return v.Unencrypted }) {
		all = append(all, e.build.answersKey)
	}
	if len(all) > 0 {
		k.all = secret.Join(all...)
	}
	return k
}

// digesterOf returns the digester for a value, given its stand-in from the evaluation without
// secrets. If the value only quotes secrets, no other has a part in its key. So its digest
// changes only when it does, or they are encrypted again.
func (k keyring) digesterOf(value, standIn *suilv1.Value) secret.Digester {
	var quoted []secret.Digester
	filled := digestText.ReplaceAllStringFunc(catalog.Format(standIn), func(digest string) string {
		o, known := k.byDigest[digest]
		if !known {
			return digest
		}
		quoted = append(quoted, o.digester)
		return o.plaintext
	})
	if len(quoted) == 0 || filled != catalog.Format(value) {
		return k.all
	}
	return secret.Join(quoted...)
}

// programDigester is for a sensitive value that no encrypted secret went into. Such a value is
// no better hidden than the site's files are, so the program that declares it is the key.
func (b *build) programDigester(file string) secret.Digester {
	d, ok := b.programKeys[file]
	if !ok {
		d = secret.KeyedBy(b.language.ran(file).source)
		b.programKeys[file] = d
	}
	return d
}
