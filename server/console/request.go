package console

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// A request is an HTTP request, with the API and its user. Its context carries the user's token.
type request struct {
	*http.Request
	*console
	// caller is nil until the user is known.
	caller *suilv1.Token
}

// param returns a parameter of the URL or of a posted form, as the API can take it.
func (r *request) param(name string) string {
	return strings.ToValidUTF8(strings.TrimSpace(r.FormValue(name)), "\uFFFD")
}

// with returns this page's URL with parameters changed, given as name and value in turn.
// An empty value removes one. The URL is that of a list's first page.
func (r *request) with(pairs ...string) string {
	query := r.URL.Query()
	query.Del("page")
	query.Del(trailParam)
	return withQuery(r.URL.EscapedPath(), query, pairs)
}

// samePage is [request.with] for the page of a list that is shown.
func (r *request) samePage(pairs ...string) string {
	return withQuery(r.URL.EscapedPath(), r.URL.Query(), pairs)
}

// link returns a path with parameters, given as name and value in turn. It leaves out empty ones.
func link(path string, pairs ...string) string { return withQuery(path, url.Values{}, pairs) }

func withQuery(path string, query url.Values, pairs []string) string {
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// A choice is one of several links, for the templates "tabs" and "chips".
type choice struct {
	Label, URL string
	Current    bool
	// Count is shown beside the label, unless it is empty.
	Count string
}

// The roles that a screen asks about.
const (
	planner  = suilv1.AccessRole_ACCESS_ROLE_PLANNER
	operator = suilv1.AccessRole_ACCESS_ROLE_OPERATOR
)

// may says whether the user has a role, or a higher one. It only chooses the buttons to offer: the API decides.
func (r *request) may(role suilv1.AccessRole) bool {
	ranked := []suilv1.AccessRole{planner, operator, suilv1.AccessRole_ACCESS_ROLE_PUBLISHER, suilv1.AccessRole_ACCESS_ROLE_ADMIN}
	return slices.Index(ranked, r.caller.GetRole()) >= slices.Index(ranked, role)
}
