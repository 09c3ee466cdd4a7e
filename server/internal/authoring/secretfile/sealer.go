package secretfile

import "cmp"

// Sealer returns the ciphertext of a secret for a data file, which need not exist yet.
type Sealer func(plaintext, file string) (ciphertext string, err error)

// Sealer returns a function that encrypts many secrets, and reads the keys and the site only once.
func (s Secrets) Sealer() Sealer {
	// Encrypting needs the user's keys only if there is nobody else.
	keys, keysErr := s.keys()
	audiences, siteErr := s.audiences(keys)
	return func(plaintext, file string) (string, error) {
		if siteErr != nil {
			return "", siteErr
		}
		audience, err := audiences.of(file)
		if err != nil {
			return "", cmp.Or(keysErr, err)
		}
		return audience.Encrypt([]byte(plaintext))
	}
}
