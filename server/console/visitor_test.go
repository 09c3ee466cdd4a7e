package console_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// A visitor uses the console through net/http, with cookies.
type visitor struct {
	*testing.T
	client *http.Client
	origin string
	// name and token are those that it signed in with.
	name, token string
}

func newVisitor(t *testing.T, s *suild) *visitor {
	t.Helper()
	transport := &http.Transport{TLSClientConfig: s.tls.Clone()}
	t.Cleanup(transport.CloseIdleConnections)
	return &visitor{T: t, origin: s.URL, client: &http.Client{Transport: transport, Jar: must(cookiejar.New(nil))(t)}}
}

// visitor signs in with a new token.
func (f *fixture) visitor(role suilv1.AccessRole) *visitor {
	f.Helper()
	v := newVisitor(f.T, f.suild)
	v.name, v.token = f.newToken(role)
	v.post("/sign-in", url.Values{"token": {v.token}, "next": {"/sign-in"}}).want(http.StatusOK)
	return v
}

func (v *visitor) get(path string) *document {
	v.Helper()
	return v.do(v.request(http.MethodGet, path, nil))
}

func (v *visitor) post(path string, form url.Values) *document {
	v.Helper()
	return v.do(v.request(http.MethodPost, path, form))
}

func (v *visitor) request(method, path string, form url.Values) *http.Request {
	req := must(http.NewRequestWithContext(v.Context(), method, v.origin+path, strings.NewReader(form.Encode())))(v)
	if form != nil {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return req
}

// do follows redirects.
func (v *visitor) do(req *http.Request) *document {
	v.Helper()
	resp, err := v.client.Do(req)
	if err != nil {
		v.Fatal(err)
	}
	defer resp.Body.Close()
	d := &document{v: v, response: resp, path: resp.Request.URL.RequestURI(), html: string(must(io.ReadAll(resp.Body))(v))}
	d.root = must(html.Parse(strings.NewReader(d.html)))(v)
	d.text = textOf(d.root)
	return d
}

// A document is a page that a visitor got.
type document struct {
	v        *visitor
	response *http.Response
	root     *html.Node
	// path is where it came from, after any redirects. text is what it says, with one space between words and elements.
	path, html, text string
}

func textOf(root *html.Node) string {
	var words []string
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			words = append(words, strings.Fields(n.Data)...)
		}
	}
	return strings.Join(words, " ")
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func elements(root *html.Node, tag string) (found []*html.Node) {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && n.Data == tag {
			found = append(found, n)
		}
	}
	return found
}

// want checks the status, and that the page says each text.
func (d *document) want(status int, texts ...string) *document {
	d.v.Helper()
	if d.response.StatusCode != status {
		d.v.Fatalf("%s answers %d, want %d: %.2000s", d.path, d.response.StatusCode, status, d.text)
	}
	for _, text := range texts {
		if !strings.Contains(d.text, text) {
			d.v.Errorf("%s does not say %q: %.2000s", d.path, text, d.text)
		}
	}
	return d
}

// lacks checks that the page says none of the texts.
func (d *document) lacks(texts ...string) *document {
	d.v.Helper()
	for _, text := range texts {
		if strings.Contains(d.text, text) {
			d.v.Errorf("%s says %q: %.2000s", d.path, text, d.text)
		}
	}
	return d
}

// follow gets the first link in the page's main part whose text contains text.
func (d *document) follow(text string) *document {
	d.v.Helper()
	for _, a := range elements(elements(d.root, "main")[0], "a") {
		if strings.Contains(textOf(a), text) {
			return d.v.get(attribute(a, "href"))
		}
	}
	d.v.Fatalf("%s has no link %q: %.2000s", d.path, text, d.text)
	return nil
}

// submit posts the form of a confirmation. Fields, given as name and value in turn, replace those that it has.
func (d *document) submit(fields ...string) *document {
	d.v.Helper()
	return d.v.post(d.form(fields...))
}

func (d *document) form(fields ...string) (action string, values url.Values) {
	d.v.Helper()
	forms := elements(elements(d.root, "main")[0], "form")
	if len(forms) != 1 {
		d.v.Fatalf("%s has %d forms: %.2000s", d.path, len(forms), d.text)
	}
	values = url.Values{}
	for _, input := range elements(forms[0], "input") {
		values.Set(attribute(input, "name"), attribute(input, "value"))
	}
	for _, list := range elements(forms[0], "select") {
		for i, o := range elements(list, "option") {
			if i == 0 || o.Attr[len(o.Attr)-1].Key == "selected" {
				values.Set(attribute(list, "name"), attribute(o, "value"))
			}
		}
	}
	for i := 0; i < len(fields); i += 2 {
		values.Set(fields[i], fields[i+1])
	}
	return attribute(forms[0], "action"), values
}

// stayPut makes the visitor follow no redirects.
func (v *visitor) stayPut() *visitor {
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return v
}
