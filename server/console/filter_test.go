package console

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnyLabelsAreReadBackFromTheirSearch(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a=, \t\"'`\\<"))))
	rapid.Check(t, func(t *rapid.T) {
		labels := rapid.MapOf(text.Filter(func(name string) bool { return name != "" }), text).Draw(t, "labels")
		var terms []string
		for name, value := range labels {
			terms = append(terms, machineView{}.LabelSearch(name, value))
		}
		if got, err := parseLabels(strings.Join(terms, " ")); err != nil || !maps.Equal(got, labels) {
			t.Fatalf("%q is read as %q, %v", terms, got, err)
		}
	})
}

func TestPreviousRetracesThePagesAndKeepsTheFilter(t *testing.T) {
	at := func(url string) *request { return &request{Request: httptest.NewRequest(http.MethodGet, url, nil)} }
	for _, pages := range []int{3, maxTrail + 5} {
		r := at("/audit?actor=ann")
		for n := 1; n <= pages; n++ {
			r = at(r.pager(strconv.Itoa(n)).Next)
		}
		if got := r.with("actor", "bob"); got != "/audit?actor=bob" {
			t.Errorf("another filter leads to %s", got)
		}
		for n := pages - 1; n >= max(0, pages-maxTrail); n-- {
			r = at(r.pager("").Previous)
			if got, err := r.offset(); err != nil || got != n || r.param("actor") != "ann" {
				t.Fatalf("page %d is at %s", n, r.URL)
			}
		}
		if got := r.pager("").Previous; got != "" {
			t.Errorf("%s still leads back to %s", r.URL, got)
		}
	}
}
