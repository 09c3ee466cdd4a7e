package secret

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"filippo.io/age"
)

// audienceStanza is the type of the stanza that records a secret's audience, since an age file
// does not say whom it is for. age skips a stanza that it does not know, and authenticates it.
const audienceStanza = "suil"

// Audience is who may open a secret.
type Audience struct {
	Recipients []Recipient
	// Chosen says that they were chosen for this secret, and are not simply the site's.
	Chosen bool
}

// Encrypt returns a ciphertext that each of the recipients can open, and that [ReadHeader] can tell of.
func (a Audience) Encrypt(plaintext []byte) (string, error) {
	record := &age.Stanza{Type: audienceStanza}
	var keys []age.Recipient
	for _, r := range a.Recipients {
		if keys = append(keys, unlabelled{r.key}); a.Chosen {
			record.Body = fmt.Appendln(record.Body, r.public)
		}
	}
	if len(keys) == 0 {
		return "", errors.New("there is nobody to encrypt to")
	}
	file, err := encrypt(plaintext, append(keys, fixedStanza{record})...)
	return base64.StdEncoding.EncodeToString(file), err
}

// unlabelled hides a recipient's labels, by which age refuses to mix post-quantum keys with
// others. A team cannot change all its keys at once.
type unlabelled struct{ age.Recipient }

// fixedStanza is a recipient that only adds to the header.
type fixedStanza struct{ *age.Stanza }

func (s fixedStanza) Wrap([]byte) ([]*age.Stanza, error) { return []*age.Stanza{s.Stanza}, nil }

// Header is what a ciphertext tells without a key. Trust it only once the ciphertext has been decrypted.
type Header struct {
	// Readers is how many keys open it.
	Readers int
	// Recorded says that [Audience.Encrypt] made it. Of any other, only Readers is known.
	Recorded bool
	// Chosen has its recipients, if they were chosen for it.
	Chosen []Recipient
}

// ReadHeader reads the header of a ciphertext.
func ReadHeader(ciphertext string) (h Header, err error) {
	var stanzas stanzaReader
	if _, err := age.Decrypt(decoded(ciphertext), &stanzas); stanzas == nil {
		return h, fmt.Errorf("the secret is damaged: %w", err)
	}
	for _, s := range stanzas {
		switch {
		case s.Type == audienceStanza:
			h.Recorded = true
			for line := range strings.Lines(string(s.Body)) {
				r, err := ParseRecipient(line)
				if err != nil {
					return h, fmt.Errorf("the secret is damaged: %w", err)
				}
				h.Chosen = append(h.Chosen, r)
			}
		case !strings.HasSuffix(s.Type, "-grease"): // rage adds such a stanza at random.
			h.Readers++
		}
	}
	return h, nil
}

// stanzaReader is an identity that opens nothing, and keeps what it was shown.
type stanzaReader []*age.Stanza

func (r *stanzaReader) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	*r = stanzas
	return nil, age.ErrIncorrectIdentity
}
