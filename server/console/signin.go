package console

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

const (
	// The prefix makes browsers take the cookie only from this very host, over HTTPS.
	signInCookie   = "__Host-suil"
	maxTokenLength = 200
)

// New returns the console of a server that people reach over HTTPS, and sign in to with a token.
// conn must have no token of its own. Consoles with the same key, of 32 bytes, accept each other's sign-ins.
func New(conn grpc.ClientConnInterface, key []byte, log *slog.Logger) (http.Handler, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("the console's key: %w", err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	return newConsole(conn, tokenDoor{aead}, "", log), nil
}

// tokenDoor trades the user's token for a sign-in of the API's. Their cookie
// holds that encrypted, so it is of no use with the API.
type tokenDoor struct{ aead cipher.AEAD }

func (d tokenDoor) routes() map[string]screen {
	return map[string]screen{
		"GET /sign-in":  func(r *request) (response, error) { return signInView{Next: localPath(r.param("next"))}.page(), nil },
		"POST /sign-in": d.signIn,
	}
}

// signInView is what signin.html shows.
type signInView struct {
	Next    string
	Refusal *errorView
}

func (v signInView) page() page { return page{Title: "Sign in", Template: "sign-in", View: v} }

func (v signInView) refused(cause error) page {
	refusal, httpStatus := explain(cause)
	v.Refusal = &refusal
	p := v.page()
	p.Status = httpStatus
	return p
}

func (d tokenDoor) signIn(r *request) (response, error) {
	form := signInView{Next: localPath(r.param("next"))}
	token := strings.TrimSpace(strings.TrimPrefix(r.PostFormValue("token"), "\uFEFF"))
	if token == "" || len(token) > maxTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return form.refused(fault.Invalid.Errorf("that is not a token").Hint("copy it again: it is one word that starts with suil_")), nil
	}
	started, err := r.api.Tokens.SignIn(withBearer(r.Context(), token), &suilv1.SignInRequest{})
	if err == nil {
		err = d.end(r) // The new cookie replaces any earlier one, which could then not be signed out.
	}
	if err != nil {
		return form.refused(err), nil
	}
	lasts := time.Until(started.GetExpiresAt().AsTime())
	return withCookie{redirect(form.Next), d.cookie(d.seal(started.GetSecret()), int(lasts.Seconds())+1)}, nil
}

// signOut keeps the cookie if the sign-in cannot be ended, so that the user can try again.
func (d tokenDoor) signOut(r *request) (response, error) {
	if err := d.end(r); err != nil {
		return nil, err
	}
	return withCookie{redirect("/sign-in"), d.cookie("", -1)}, nil
}

// end ends the sign-in of a request's cookie, if it has one that works.
func (d tokenDoor) end(r *request) error {
	secret, ok := d.token(r.Request)
	if !ok {
		return nil
	}
	_, err := r.api.Tokens.SignOut(withBearer(r.Context(), secret), &suilv1.SignOutRequest{})
	if codeOf(err) == codes.Unauthenticated {
		return nil
	}
	return err
}

// cookie is Lax, not Strict, so that a link to a plan works from a chat or a pull request.
func (tokenDoor) cookie(value string, maxAge int) *http.Cookie {
	return &http.Cookie{Name: signInCookie, Value: value, Path: "/", MaxAge: maxAge, Secure: true, HttpOnly: true, SameSite: http.SameSiteLaxMode}
}

func (d tokenDoor) seal(secret string) string {
	return base64.RawURLEncoding.EncodeToString(d.aead.Seal(nil, nil, []byte(secret), nil))
}

func (d tokenDoor) token(r *http.Request) (string, bool) {
	cookie, err := r.Cookie(signInCookie)
	if err != nil {
		return "", false
	}
	sealed, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil {
		return "", false
	}
	secret, err := d.aead.Open(nil, nil, sealed, nil)
	return string(secret), err == nil
}

func (d tokenDoor) turnAway(r *request, cause error) response {
	form := signInView{Next: localPath(r.URL.RequestURI())}
	switch {
	case cause != nil:
		return withCookie{form.refused(cause), d.cookie("", -1)}
	case form.Next == "/":
		return redirect("/sign-in")
	}
	return redirect(link("/sign-in", "next", form.Next))
}

// localPath returns a URL if it can lead only to this console, and otherwise the first page.
func localPath(target string) string {
	// Browsers read a backslash as a slash, and drop tabs and newlines, which Parse refuses.
	_, err := url.Parse(target)
	if err != nil || !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") || strings.Contains(target, `\`) {
		return "/"
	}
	return target
}
