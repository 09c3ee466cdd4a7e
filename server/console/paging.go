package console

import (
	"cmp"
	"strconv"

	"suil.dev/suil/internal/fault"
)

// pageSize is how many rows a page of a list has.
const pageSize = 50

// largestPage is the most that the API lists at once.
const largestPage = 1000

// pageToken returns the API's token for the page of a list that is asked for.
func (r *request) pageToken() string { return r.param("page") }

// A pager has the links between the pages of a list. It is for the template "pager".
type pager struct{ First, Previous, Next string }

// The API's tokens only lead forward, so a page's URL carries those of the last few pages before it.
const (
	trailParam = "back"
	maxTrail   = 20
	// firstPage stands in a trail for the page that has no token.
	firstPage = "first"
)

// pager returns the links for a page of a list, given the API's next_page_token.
func (r *request) pager(next string) (p pager) {
	trail := []string{firstPage}
	if r.pageToken() != "" {
		p.First, trail = r.with(), r.URL.Query()[trailParam]
		if last := len(trail) - 1; last >= 0 {
			p.Previous = r.pageAt(trail[last], trail[:last])
		}
		trail = append(trail, r.pageToken())
	}
	if next != "" {
		p.Next = r.pageAt(next, trail)
	}
	return p
}

// pageAt returns the URL of another page of this list, given the tokens of the pages before it.
func (r *request) pageAt(token string, trail []string) string {
	if token == firstPage {
		return r.with()
	}
	query := r.URL.Query()
	query[trailParam] = trail[max(0, len(trail)-maxTrail):]
	return withQuery(r.URL.EscapedPath(), query, []string{"page", token})
}

// offset returns where the page that is asked for starts, in a list that the console pages itself.
func (r *request) offset() (int, error) {
	n, err := strconv.Atoi(cmp.Or(r.pageToken(), "0"))
	if err != nil || n < 0 {
		return 0, fault.Invalid.Errorf("there is no page %q", r.pageToken()).Hint("leave it out to start at the first")
	}
	return n, nil
}

// pagerAt returns the links of such a list, given where its next page starts.
func (r *request) pagerAt(next, total int) pager {
	if next >= total {
		return r.pager("")
	}
	return r.pager(strconv.Itoa(next))
}

// pageOf returns the page that the URL asks for, of a list that the API gives whole.
func pageOf[T any](r *request, items []T, size int) ([]T, pager, error) {
	from, err := r.offset()
	from = min(from, len(items))
	shown, _ := firstOf(items[from:], size)
	return shown, r.pagerAt(from+len(shown), len(items)), err
}

// firstOf returns up to limit items, and how many more there are.
func firstOf[T any](items []T, limit int) (first []T, more int) {
	return items[:min(len(items), limit)], max(0, len(items)-limit)
}
