package secret

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strings"
)

// Signature is how every ciphertext starts: the base64 of age's own signature.
const Signature = "YWdlLWVuY3J5cHRpb24ub3Jn"

// Format returns a ciphertext as it is written in a data file.
func Format(ciphertext string) string { return "!ENC[" + ciphertext + "]" }

// Parse returns the ciphertext of a secret written as !ENC[base64], as ENC[AGE,base64] or as
// base64 alone. White space is ignored.
func Parse(text string) (string, error) {
	text = strings.Join(strings.Fields(text), "")
	if inner, ok := strings.CutPrefix(strings.TrimPrefix(text, "!"), "ENC["); ok {
		if inner, ok = strings.CutSuffix(inner, "]"); !ok {
			return "", errors.New(`the secret does not end with "]"`)
		}
		text = strings.TrimPrefix(inner, "AGE,")
	}
	file, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	switch {
	case strings.HasPrefix(text, "PKCS7,"), strings.HasPrefix(text, "GPG,"):
		return "", errors.New("the secret was made by hiera-eyaml, and Suil opens only age's")
	case strings.HasPrefix(text, "AES256_GCM,"):
		return "", errors.New("the secret was made by SOPS, and Suil opens only age's")
	case err != nil:
		return "", errors.New("the secret is not valid base64")
	case !strings.HasPrefix(text, Signature):
		return "", errors.New("the secret is not the base64 of a binary age file")
	case !bytes.Contains(file, []byte("\n--- ")):
		return "", errors.New("the secret is cut short")
	}
	return base64.StdEncoding.EncodeToString(file), nil
}
