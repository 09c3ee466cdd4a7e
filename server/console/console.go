// Package console is Suil's web console. It is a client of suil.v1 like any other, and calls
// it with its user's own token, so it can do nothing that the API would refuse.
//
// routes.go lists every URL. Each screen is one file, with its template beside it.
package console

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// maxFormSize bounds the body of a request.
const maxFormSize = 64 << 10

// console is what all requests share.
type console struct {
	api  *client
	door door
	// base goes before every path in a page or a redirect. It is empty, or starts with a slash.
	base      string
	sent      *sentForms
	timelines *timelines
	log       *slog.Logger
}

// A door is a way to sign in.
type door interface {
	// routes returns the pages that need no sign-in.
	routes() map[string]screen
	// token returns the token to call the API with, which is empty if the connection has its own.
	token(*http.Request) (token string, signedIn bool)
	// turnAway answers somebody who is not signed in. The cause is nil, or the API's refusal of their token.
	turnAway(r *request, cause error) response
	// signOut ends the request's sign-in.
	signOut(*request) (response, error)
}

func newConsole(conn grpc.ClientConnInterface, d door, base string, log *slog.Logger) http.Handler {
	c := &console{api: newClient(conn), door: d, base: base, sent: newSentForms(), timelines: &timelines{}, log: cmp.Or(log, slog.Default())}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /static/{name}", serveAsset)
	mux.Handle("POST /sign-out", c.handle(d.signOut))
	for pattern, s := range d.routes() {
		mux.Handle(pattern, c.handle(s))
	}
	for pattern, s := range screens() {
		mux.Handle(pattern, c.handle(signedIn(s)))
	}
	for path, a := range actions() {
		mux.Handle("GET "+path, c.handle(signedIn(a.confirm)))
		mux.Handle("POST "+path, c.handle(signedIn(a.send)))
	}
	mux.Handle("/", c.handle(noSuchPage))
	return c.protect(mux)
}

// A screen answers one request. Its error becomes an error page.
type screen func(*request) (response, error)

func (c *console) handle(s screen) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, raw *http.Request) {
		raw.Body = http.MaxBytesReader(w, raw.Body, maxFormSize)
		r := &request{Request: raw, console: c}
		answer, err := s(r)
		if err != nil {
			answer = r.errorPage(err)
		}
		answer.respond(w, r)
	})
}

// signedIn gives a screen its user's token. The API checks that for every page, so a sign-in ends with its token.
func signedIn(s screen) screen {
	return func(r *request) (response, error) {
		token, ok := r.door.token(r.Request)
		if !ok {
			return r.door.turnAway(r, nil), nil
		}
		if err := r.identify(token); err != nil {
			return nil, err
		}
		return s(r)
	}
}

// identify makes the request's calls carry a token, and asks whose it is.
func (r *request) identify(token string) error {
	if token != "" {
		r.Request = r.WithContext(withBearer(r.Context(), token))
	}
	resp, err := r.api.Tokens.GetCaller(r.Context(), &suilv1.GetCallerRequest{})
	r.caller = resp.GetToken()
	return err
}

func withBearer(ctx context.Context, secret string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+secret)
}
