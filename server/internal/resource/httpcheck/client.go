package httpcheck

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
)

const (
	maxRedirects = 10
	maxHeaders   = 64 << 10
)

// client makes one attempt: a request, and those that it is redirected to.
type client struct {
	check *Check
	node  Node
	// first is the check's URL as its service knows it: with the Host header for its host.
	first *url.URL
}

func newClient(c *Check, node Node) *client {
	first := *c.URL
	first.Host, first.User = cmp.Or(c.Headers.Get("Host"), first.Host), nil
	return &client{check: c, node: node, first: &first}
}

// get follows redirects, up to an answer that is none or that has a wanted status.
func (c *client) get(ctx context.Context) (*http.Response, error) {
	redirects := []int{http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect}
	at := c.first
	for range maxRedirects + 1 {
		resp, err := c.roundTrip(ctx, at)
		if err != nil && at != c.first {
			return nil, fmt.Errorf("after a redirect: %w", err)
		} else if err != nil {
			return nil, err
		}
		location := resp.Header.Get("Location")
		if location == "" || c.check.Status.has(resp.StatusCode) || !slices.Contains(redirects, resp.StatusCode) {
			return resp, nil
		}
		resp.Body.Close()
		if at, err = at.Parse(location); err != nil || !isHTTP(at) {
			return nil, plainError("it redirects to what is not an http or https URL")
		}
	}
	return nil, plainError(fmt.Sprintf("it redirects more than %d times", maxRedirects))
}

func (c *client) roundTrip(ctx context.Context, to *url.URL) (*http.Response, error) {
	conn, err := c.connect(ctx, to)
	if err != nil {
		return nil, err
	}
	req := &http.Request{Method: http.MethodGet, URL: to, Header: http.Header{"User-Agent": {"suil"}, "Accept": {"*/*"}}}
	if c.isOwn(to) {
		if user := c.check.URL.User; user != nil {
			password, _ := user.Password()
			req.SetBasicAuth(user.Username(), password)
		}
		maps.Copy(req.Header, c.check.Headers)
	}
	dial := func(context.Context, string, string) (net.Conn, error) { return conn, nil }
	transport := &http.Transport{
		DialContext: dial, DialTLSContext: dial, DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: maxHeaders,
	}
	resp, err := transport.RoundTrip(req.WithContext(ctx))
	if !isOver(ctx) && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe)) {
		return nil, plainError("the connection was closed without an answer")
	}
	return resp, err
}

// connect returns a connection that ends with ctx.
func (c *client) connect(ctx context.Context, to *url.URL) (net.Conn, error) {
	conn, err := c.node.Dial(ctx, c.address(to))
	switch {
	case err != nil && strings.HasSuffix(err.Error(), ": "+syscall.ECONNREFUSED.Error()) && to == c.first:
		return nil, plainError("connection refused")
	case err != nil || to.Scheme == "http":
		return conn, err
	}
	config := &tls.Config{ServerName: to.Hostname(), InsecureSkipVerify: c.check.Unverified}
	if !c.check.Unverified {
		if config.RootCAs, err = roots(ctx, c.node, c.check.CA); err != nil {
			return nil, err
		}
	}
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		return nil, explainHandshake(err)
	}
	return secured, nil
}

// address returns where a URL is asked for. The name in the Host header always stands for the
// check's own host: otherwise a redirect could have the balancer answer for a node that is down.
func (c *client) address(to *url.URL) string {
	switch own := c.check.URL; {
	case sameOrigin(to, c.first):
		return net.JoinHostPort(own.Hostname(), port(own))
	case sameHost(to, c.first):
		return net.JoinHostPort(own.Hostname(), port(to))
	}
	return net.JoinHostPort(to.Hostname(), port(to))
}

// isOwn reports whether the check's headers and password may go to a URL.
func (c *client) isOwn(to *url.URL) bool {
	return sameOrigin(to, c.first) || sameHost(to, c.first) && c.first.Scheme == "http" && to.Scheme == "https"
}

func sameHost(a, b *url.URL) bool { return strings.EqualFold(a.Hostname(), b.Hostname()) }

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && sameHost(a, b) && port(a) == port(b)
}

func port(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}
