package api

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/serve/token"
	"suil.dev/suil/server/internal/store"
)

// An Identifier returns the token that a call is made with.
type Identifier func(context.Context) (*suilv1.Token, error)

// ByToken identifies callers by the bearer token in their metadata.
func ByToken(s store.Store) Identifier {
	return func(ctx context.Context) (*suilv1.Token, error) {
		secret := bearerOf(ctx)
		if secret == "" {
			return nil, fault.Unauthenticated.Errorf("the call has no token").Hint("send one as \"authorization: Bearer TOKEN\"")
		}
		return token.Check(ctx, s, secret)
	}
}

// bearerOf returns the secret that the current call was made with, or "" if it has none.
func bearerOf(ctx context.Context) string {
	if values := metadata.ValueFromIncomingContext(ctx, "authorization"); len(values) == 1 {
		if scheme, secret, _ := strings.Cut(values[0], " "); strings.EqualFold(scheme, "bearer") {
			return secret
		}
	}
	return ""
}

// AsUser treats every caller as the same user, who may do anything.
func AsUser(name string) Identifier {
	return func(context.Context) (*suilv1.Token, error) {
		return &suilv1.Token{Name: name, Actor: "user:" + name, Role: admin}, nil
	}
}

type callerKey struct{}

// callerOf returns the token that the current call was made with.
func callerOf(ctx context.Context) *suilv1.Token {
	token, _ := ctx.Value(callerKey{}).(*suilv1.Token)
	return token
}

// gate is the interceptor that every call goes through. It applies the rules in roles.go.
type gate struct {
	identify Identifier
	backend  *Backend
	// revocations counts the calls that may have revoked a token or ended a sign-in.
	revocations atomic.Int64
}

func (g *gate) unary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (resp any, err error) {
	err = g.pass(ctx, info.FullMethod, func(ctx context.Context) error {
		opened, err := g.judge(ctx, info.FullMethod, req.(proto.Message))
		if err != nil {
			return err
		}
		resp, err = handler(ctx, req)
		if info.FullMethod == suilv1.TokenService_RevokeToken_FullMethodName || info.FullMethod == suilv1.TokenService_SignOut_FullMethodName {
			g.revocations.Add(1)
		}
		if err != nil {
			return err
		}
		return opened.record(ctx, g.backend.State)
	})
	return resp, err
}

func (g *gate) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return g.pass(stream.Context(), info.FullMethod, func(ctx context.Context) error {
		gated := &gatedStream{ServerStream: stream, ctx: ctx, gate: g, method: info.FullMethod}
		if err := handler(service, gated); err != nil {
			return err
		}
		return gated.opened.record(ctx, g.backend.State) // An empty file takes no message.
	})
}

// pass runs a call if the caller may use its method, and returns its error as a status.
func (g *gate) pass(ctx context.Context, method string, call func(context.Context) error) error {
	caller, err := g.admit(ctx, method)
	if err != nil {
		return err
	}
	log := g.backend.Log.With("method", method, "actor", caller.GetActor())
	err = problem.Contain(log, func() error { return call(context.WithValue(ctx, callerKey{}, caller)) })
	answer := statusOf(err)
	switch answer.Code() {
	case codes.Internal:
		log.InfoContext(ctx, "call failed", "error", fault.Text(err))
	case codes.PermissionDenied:
		log.WarnContext(ctx, "call refused", "error", fault.Text(err))
	}
	return answer.Err()
}

// admit returns the caller, or a status if it may not use the method at all.
func (g *gate) admit(ctx context.Context, method string) (*suilv1.Token, error) {
	caller, err := g.identify(ctx)
	if r, listed := rules[method]; err == nil && listed {
		err = r.permits(caller)
	} else if err == nil {
		err = fault.Denied.Errorf("no role may call %s", method)
	}
	if err != nil {
		g.backend.Log.WarnContext(ctx, "call refused", "method", method, "actor", caller.GetActor(), "error", fault.Text(err))
		return nil, statusOf(err).Err()
	}
	return caller, nil
}

// judge refuses a request that the caller may not make, or that the server does not wholly
// understand. It returns what the answer would open, if anything.
func (g *gate) judge(ctx context.Context, method string, req proto.Message) (*opening, error) {
	caller := callerOf(ctx)
	run, missing := g.namedRun(ctx, req)
	r := ruleOf(rules[method], req, run)
	if err := cmp.Or(r.permits(caller), checkKnown(req), missing); err != nil {
		return nil, err
	}
	return openingOf(req, run), checkScope(ctx, g.backend, caller, r.nodes, req)
}

// namedRun returns the run of a request whose rule or audit entry depends on that. It puts the
// whole id in the request, since "latest" may be another run by the time that the handler looks.
func (g *gate) namedRun(ctx context.Context, req proto.Message) (*suilv1.Run, error) {
	var name *string
	switch req := req.(type) {
	case *suilv1.ResumeRunRequest:
		name = new(req.GetRunId()) // A retry must equal the first request, so the engine checks again.
	case *suilv1.CancelRunRequest:
		name = &req.RunId
	case *suilv1.ListCommandResultsRequest:
		name = &req.RunId
	case *suilv1.ReadFetchedFileRequest:
		name = &req.RunId
	case *suilv1.WatchRunRequest:
		if req.GetShowSensitive() {
			name = &req.RunId
		}
	case *suilv1.GetReportRequest:
		if req.GetShowSensitive() && req.GetRunId() != ledger.ImportRef {
			name = &req.RunId
		}
	}
	if name == nil {
		return nil, nil
	}
	run, err := store.Get(ctx, g.backend.State, func(r store.Reader) (*suilv1.Run, error) { return history.Get(r, *name) })
	*name = run.GetId()
	return run, err
}

// recheckInterval is how long a stream may go on sending after its token has expired,
// or was revoked through another server.
const recheckInterval = time.Second

// gatedStream judges each request. It also checks the token again, since a stream can outlast its token.
type gatedStream struct {
	grpc.ServerStream
	ctx    context.Context
	gate   *gate
	method string
	opened *opening

	// When SendMsg last checked the token, and the gate's revocations by then.
	checkedAt   time.Time
	revocations int64
}

func (s *gatedStream) Context() context.Context { return s.ctx }

func (s *gatedStream) SendMsg(m any) error {
	if revocations := s.gate.revocations.Load(); revocations != s.revocations || time.Since(s.checkedAt) >= recheckInterval {
		now := time.Now()
		if _, err := s.gate.identify(s.ctx); err != nil {
			return err
		}
		s.checkedAt, s.revocations = now, revocations
	}
	if err := s.opened.record(s.ctx, s.gate.backend.State); err != nil {
		return err
	}
	return s.ServerStream.SendMsg(m)
}

func (s *gatedStream) RecvMsg(m any) error {
	err := s.ServerStream.RecvMsg(m)
	if _, refused := s.gate.identify(s.ctx); refused != nil {
		return refused
	}
	if err == nil {
		s.opened, err = s.gate.judge(s.ctx, s.method, m.(proto.Message))
	}
	return err
}
