package console

import (
	"crypto/rand"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc"
)

const localCookie = "suil"

// NewLocal returns a console to serve on loopback, for the user whose token conn has.
// The way in is a link that works once. It calls announce with the path of the first before it
// returns, and with another whenever somebody is turned away and no link is left.
//
// A browser sends a cookie to every port of a host, and so to other users' programs. Therefore
// the console lives under a random path, which only a link reveals, and its cookie is limited to that.
func NewLocal(conn grpc.ClientConnInterface, announce func(path string), log *slog.Logger) http.Handler {
	d := &linkDoor{base: "/" + strings.ToLower(rand.Text()), announce: announce}
	d.offerLink()
	inside := http.StripPrefix(d.base, newConsole(conn, d, d.base, log))
	outside := newConsole(conn, outerDoor{d}, "", log)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case !isLoopbackName(r.Host):
			// Any site can point a name of its own at 127.0.0.1, and would then be this console's origin.
			setSecurityHeaders(w.Header())
			http.Error(w, "This console answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
		case equalSecrets(path[:min(len(path), len(d.base)+1)], d.base+"/"):
			inside.ServeHTTP(w, r)
		default:
			outside.ServeHTTP(w, r)
		}
	})
}

// isLoopbackName ignores the port, which an SSH tunnel may change.
func isLoopbackName(host string) bool {
	return slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, (&url.URL{Host: host}).Hostname())
}

func equalSecrets(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// linkDoor lets in the browsers that have opened a link.
type linkDoor struct {
	base     string
	announce func(path string)

	mu sync.Mutex
	// code is that of the link which has not been used, if there is one.
	code string
	// cookies has the value of each sign-in's cookie.
	cookies []string
}

func (d *linkDoor) offerLink() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.code == "" {
		d.code = strings.ToLower(rand.Text())
		d.announce(link("/open", "code", d.code))
	}
}

// redeem uses up a link, and returns the value of a new cookie.
func (d *linkDoor) redeem(code string) (cookie string, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.code == "" || !equalSecrets(code, d.code) {
		return "", false
	}
	cookie = rand.Text()
	d.code, d.cookies = "", append(d.cookies, cookie)
	return cookie, true
}

func (d *linkDoor) cookie(value string, maxAge int) *http.Cookie {
	return &http.Cookie{Name: localCookie, Value: value, Path: d.base + "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode}
}

func sentBy(r *http.Request) func(value string) bool {
	sent, err := r.Cookie(localCookie)
	return func(value string) bool { return err == nil && equalSecrets(sent.Value, value) }
}

func (*linkDoor) routes() map[string]screen { return nil }

func (d *linkDoor) token(r *http.Request) (string, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return "", slices.ContainsFunc(d.cookies, sentBy(r))
}

func (d *linkDoor) signOut(r *request) (response, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cookies = slices.DeleteFunc(d.cookies, sentBy(r.Request))
	return withCookie{redirect("/"), d.cookie("", -1)}, nil
}

func (d *linkDoor) turnAway(_ *request, cause error) response {
	if cause != nil {
		v, httpStatus := explain(cause)
		v.Advice = "Run suilctl login with a new token, and then suilctl ui again."
		return v.page(httpStatus)
	}
	d.offerLink()
	return page{Title: "Open the link", Template: "open-link", Status: http.StatusUnauthorized}
}

// outerDoor is a linkDoor as it is outside the base, where nobody is signed in.
type outerDoor struct{ *linkDoor }

func (outerDoor) token(*http.Request) (string, bool) { return "", false }

func (outerDoor) signOut(*request) (response, error) { return redirect("/"), nil }

func (d outerDoor) routes() map[string]screen {
	return map[string]screen{"GET /open": func(r *request) (response, error) {
		if r.Method == http.MethodGet { // A program that only looks at the link sends HEAD.
			if cookie, ok := d.redeem(r.param("code")); ok {
				return withCookie{redirect(d.base + "/"), d.cookie(cookie, 0)}, nil
			}
		}
		return d.turnAway(r, nil), nil
	}}
}
