package kind

import "slices"

// signer has a key that the server signs with. Nothing of it goes to the node, or into a message.
type signer interface {
	// signsWith returns the attribute that holds the key.
	signsWith() string
	vet() error
}

// Vet reports a key of r's that cannot sign, in words that quote no secret. It is apart
// from Validate, which must also pass for the made-up secrets of a module's tests.
func Vet(r Resource) error { return ask(r, signer.vet) }

// Quotable returns those of r's sensitive attributes that a change, a message or the node's output could quote.
func Quotable(r Resource, sensitive []string) []string {
	key := ask(r, signer.signsWith)
	if key == "" {
		return sensitive
	}
	return slices.DeleteFunc(slices.Clone(sensitive), func(attribute string) bool { return attribute == key })
}
