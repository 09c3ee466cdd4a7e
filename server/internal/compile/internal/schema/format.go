package schema

import (
	"errors"
	"net/mail"
	"strings"

	"golang.org/x/net/idna"
)

// formats are those that are checked: the library's, the two below, mode and exact.
var formats = strings.Fields(`date date-time duration email exact hostname idn-email idn-hostname ipv4 ipv6 iri iri-reference
	json-pointer mode period regex relative-json-pointer semver time uri uri-reference uri-template uuid`)

func checkIDNHostname(v any) error {
	name, ok := v.(string)
	if !ok {
		return nil
	}
	_, err := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true)).ToASCII(strings.TrimSuffix(name, "."))
	return err
}

func checkIDNEmail(v any) error {
	text, ok := v.(string)
	if !ok {
		return nil
	}
	address, err := mail.ParseAddress(text)
	if err != nil || address.Name != "" || strings.HasSuffix(text, ">") || strings.TrimSpace(text) != text {
		return errors.New("expected name@domain")
	}
	domain := text[strings.LastIndex(text, "@")+1:]
	if strings.HasPrefix(domain, "[") { // an IP address, which the parser has checked
		return nil
	}
	return checkIDNHostname(domain)
}
