package secret

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Passwords on users' machines depend on these two, and on every step of Derive. None may ever change.
const (
	deriveSalt     = "suil derive"
	deriveAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
)

// The lengths that Derive takes. Anything shorter is too easy to guess, and to meet by chance in other text.
const (
	minDerived = 8
	maxDerived = 1024
)

// Derive returns letters and digits that depend only on a secret, the names and the length.
// They tell nothing of the secret, nor of what other names or another length would give.
func Derive(secret string, names []string, length int) (string, error) {
	switch {
	case secret == "":
		return "", errors.New("the secret is empty")
	case length < minDerived || length > maxDerived:
		return "", fmt.Errorf("length must be from %d to %d", minDerived, maxDerived)
	}
	// Each part is a netstring, so no two lists of names give the same text.
	var info strings.Builder
	for _, part := range append([]string{strconv.Itoa(length)}, names...) {
		fmt.Fprintf(&info, "%d:%s,", len(part), part)
	}
	// One byte for each character would favour the start of the alphabet.
	key, err := hkdf.Key(sha256.New, []byte(secret), []byte(deriveSalt), info.String(), 2*length)
	if err != nil {
		return "", err
	}
	derived := make([]byte, length)
	for i := range derived {
		derived[i] = deriveAlphabet[int(binary.BigEndian.Uint16(key[2*i:]))%len(deriveAlphabet)]
	}
	return string(derived), nil
}
