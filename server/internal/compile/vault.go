package compile

import (
	"errors"
	"strings"
	"sync"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/compile/internal/schema"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

// vault has a typer for each form in which compiling needs a site's secrets.
type vault struct {
	reveal func(*yamltree.Value) (string, error)
	// keyOf returns the digester of an encrypted secret.
	keyOf func(ciphertext string) (secret.Digester, error)
	// stated returns the digester of the site's digest_key, which replaces all others, or the zero one.
	stated func() (secret.Digester, error)

	// plain has the plaintext, or fails.
	plain *schema.Typer
	// lenient has the plaintext, or else a stand-in that changes with the ciphertext.
	lenient *schema.Typer
	// hidden has the digest, for the second evaluation.
	hidden *schema.Typer
	// shown has the digest, marked as one.
	shown *schema.Typer
	// lists caches the API form of the long lists from shown.
	lists sharedLists
}

func siteVault(s *site.Site, keys *secret.Keys) *vault {
	return newVault(
		func(v *yamltree.Value) (string, error) { return v.Reveal(keys) },
		keys.Digester,
		sync.OnceValues(func() (secret.Digester, error) { return s.Digester(keys) }),
	)
}

func newVault(reveal func(*yamltree.Value) (string, error), keyOf func(string) (secret.Digester, error), stated func() (secret.Digester, error)) *vault {
	k := &vault{reveal: reveal, keyOf: keyOf, stated: stated, lists: newSharedLists()}
	k.plain = schema.NewTyper(func(v *yamltree.Value) (string, starlark.Value, error) {
		o, err := k.open(v)
		return o.plaintext, nil, err
	})
	k.lenient = schema.NewTyper(func(v *yamltree.Value) (string, starlark.Value, error) {
		o, err := k.open(v)
		if errors.Is(err, secret.ErrNoKey) {
			return "", starlark.String(secret.Digester{}.Digest(v.Text + strings.Join(v.Frame, "\x00"))), nil
		}
		return o.plaintext, nil, err
	})
	k.hidden = schema.NewTyper(func(v *yamltree.Value) (string, starlark.Value, error) {
		return "", starlark.String(k.digest(v)), nil
	})
	k.shown = schema.NewTyper(func(v *yamltree.Value) (string, starlark.Value, error) {
		return "", sandbox.Digest{Value: starlark.String(k.digest(v))}, nil
	})
	return k
}

// readable returns the typer for a module's first evaluation.
func (k *vault) readable(offline bool) *schema.Typer {
	if offline {
		return k.lenient
	}
	return k.plain
}

// opened is a secret, its digest, and what made that.
type opened struct {
	plaintext, digest string
	digester          secret.Digester
}

// open returns a secret. If its digest cannot be made, it withholds the plaintext too.
func (k *vault) open(v *yamltree.Value) (o opened, err error) {
	if o.plaintext, err = k.reveal(v); err != nil {
		return opened{}, err
	}
	switch o.digester, err = k.stated(); {
	case err != nil, o.digester != secret.Digester{}:
	case v.Made != nil:
		o.digester = v.Made.Digester
	case v.Unencrypted: // Nothing can key its digest, so that tells only where it is written.
		o.digest = o.digester.Digest(v.Pos.File + strings.Join(v.Frame, "\x00"))
		return o, nil
	default:
		o.digester, err = k.keyOf(v.Text)
	}
	if err != nil {
		return opened{}, err
	}
	o.digest = o.digester.Digest(o.plaintext)
	return o, nil
}

// digest returns what is shown for a secret.
func (k *vault) digest(v *yamltree.Value) string {
	o, err := k.open(v)
	if err != nil {
		return secret.Undisclosed
	}
	return o.digest
}
