package console

import (
	"net/http"
	"net/url"
	"unicode/utf8"
)

// contentPolicy lets a page load only the console's own files. It allows no inline script or style, and no frame around it.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func setSecurityHeaders(h http.Header) {
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("Cache-Control", "no-store")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("X-Frame-Options", "DENY")
}

// protect sets the headers of every answer, and refuses what another origin asks for.
func (c *console) protect(next http.Handler) http.Handler {
	refuse := c.handle(func(*request) (response, error) {
		return errorView{
			Title: "Request refused", Message: "This request came from another site.", Advice: "Open the console itself, and try again there.",
		}.page(http.StatusForbidden), nil
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		setSecurityHeaders(w.Header())
		switch {
		case fromElsewhere(r):
			refuse.ServeHTTP(w, r)
		case !utf8.ValidString(r.URL.Path): // No message of the API could hold a name from it.
			c.handle(noSuchPage).ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// fromElsewhere says whether another origin made a request, other than by a link that opens a whole page.
// It is stricter than [http.CrossOriginProtection], which lets every GET pass.
func fromElsewhere(r *http.Request) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin", "none":
		return false
	case "": // An older browser, or no browser.
		origin, err := url.Parse(r.Header.Get("Origin"))
		return err != nil || origin.String() != "" && origin.Host != r.Host
	}
	return r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Dest") != "document"
}
