package kind

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"suil.dev/suil/server/internal/resource/httpcheck"
)

// Request holds the attributes of a check of a URL.
type Request struct {
	HTTP     string            `attr:"http" doc:"An http or https URL that must answer a GET from the node."`
	Status   Word              `attr:"status" doc:"The status that it must answer with: a number, a class such as 2xx, or a string of several with commas. The default is 2xx."`
	Contains string            `attr:"contains" doc:"Text that must be in the first 1 MiB of the body."`
	Headers  map[string]string `attr:"headers" doc:"Headers to send. Host is also the name that the certificate must have."`
	CA       string            `attr:"ca" doc:"A PEM file on the node, with the only certificates to trust. The default is the node's own trust store."`
	Verify   *bool             `attr:"verify" doc:"False accepts any certificate."`
}

var (
	_ keeper    = &Check{}
	_ secretive = &Check{}
)

// HTTPCheck returns the request that the server makes when r's relayed check has its turn, or nil if r has none.
func HTTPCheck(r Resource) *httpcheck.Check {
	c, ok := r.(*Check)
	if !ok {
		return nil
	}
	check, _ := c.parse(c.timeout()) // Validate has reported any error.
	return check
}

// parse returns nil if there is no URL.
func (r Request) parse(timeout time.Duration) (_ *httpcheck.Check, err error) {
	if r.HTTP == "" {
		given := []bool{r.Status != "", r.Contains != "", r.Headers != nil, r.CA != "", r.Verify != nil}
		if i := slices.Index(given, true); i >= 0 {
			return nil, invalid([]string{"status", "contains", "headers", "ca", "verify"}[i], "means nothing without http")
		}
		return nil, nil
	}
	check := &httpcheck.Check{Contains: r.Contains, CA: r.CA, Unverified: isFalse(r.Verify), Timeout: timeout}
	if check.URL, err = httpcheck.ParseURL(r.HTTP); err != nil {
		return nil, invalid("http", "%v", err)
	}
	if check.Status, err = httpcheck.ParseStatuses(string(cmp.Or(r.Status, "2xx"))); err != nil {
		return nil, invalid("status", "%v", err)
	}
	if check.Headers, err = httpcheck.ParseHeaders(r.Headers); err != nil {
		return nil, invalid("headers", "%v", err)
	}
	switch {
	case r.CA == "":
		return check, nil
	case check.Unverified:
		return nil, invalid("ca", "means nothing with verify = False")
	}
	return check, validatePath("ca", r.CA)
}

// A request is in no file and no command line on the node.
func (Request) keepsPrivate() []string { return []string{"http", "headers", "contains"} }

// A credential is hidden even if the site has it in the clear.
func (r Request) sensitive() (attributes []string) {
	if u, err := url.Parse(r.HTTP); err == nil && u.User != nil {
		attributes = append(attributes, "http")
	}
	for name := range r.Headers {
		if slices.Contains([]string{"Authorization", "Proxy-Authorization", "Cookie"}, http.CanonicalHeaderKey(name)) {
			return append(attributes, "headers")
		}
	}
	return attributes
}
