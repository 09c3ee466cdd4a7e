package api

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/serve/token"
	"suil.dev/suil/server/internal/store"
)

// An Identifier returns the token that a call is made with.
type Identifier func(context.Context) (*suilv1.Token, error)

// ByToken identifies callers by the bearer token in their metadata.
func ByToken(s store.Store) Identifier {
	return func(ctx context.Context) (*suilv1.Token, error) {
		var scheme, secret string
		if values := metadata.ValueFromIncomingContext(ctx, "authorization"); len(values) == 1 {
			scheme, secret, _ = strings.Cut(values[0], " ")
		}
		if !strings.EqualFold(scheme, "bearer") || secret == "" {
			return nil, fault.Unauthenticated.Errorf("the call has no token").Hint("send one as \"authorization: Bearer TOKEN\"")
		}
		return token.Check(ctx, s, secret)
	}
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

// gate is the interceptor that every call goes through.
type gate struct {
	identify Identifier
	log      *slog.Logger
	// revocations counts the calls that may have revoked a token.
	revocations atomic.Int64
}

func (g *gate) unary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (resp any, err error) {
	err = g.pass(ctx, info.FullMethod, func(ctx context.Context) (err error) {
		resp, err = handler(ctx, req)
		if info.FullMethod == suilv1.TokenService_RevokeToken_FullMethodName {
			g.revocations.Add(1)
		}
		return err
	})
	return resp, err
}

func (g *gate) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return g.pass(stream.Context(), info.FullMethod, func(ctx context.Context) error {
		return handler(service, &gatedStream{ServerStream: stream, ctx: ctx, gate: g})
	})
}

// pass runs a call if the caller may make it, and returns its error as a status.
func (g *gate) pass(ctx context.Context, method string, call func(context.Context) error) error {
	caller, err := g.identify(ctx)
	if err == nil {
		err = authorize(caller, method)
	}
	log := g.log.With("method", method, "actor", caller.GetActor())
	if err != nil {
		log.WarnContext(ctx, "call refused", "error", fault.Text(err))
		return statusOf(err).Err()
	}
	err = problem.Contain(log, func() error { return call(context.WithValue(ctx, callerKey{}, caller)) })
	answer := statusOf(err)
	if answer.Code() == codes.Internal {
		log.InfoContext(ctx, "call failed", "error", fault.Text(err))
	}
	return answer.Err()
}

// recheckInterval is how long a stream may go on sending after its token has expired,
// or was revoked through another server.
const recheckInterval = time.Second

// gatedStream checks the token again, since a stream can outlast its token.
type gatedStream struct {
	grpc.ServerStream
	ctx  context.Context
	gate *gate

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
	return s.ServerStream.SendMsg(m)
}

func (s *gatedStream) RecvMsg(m any) error {
	err := s.ServerStream.RecvMsg(m)
	if _, refused := s.gate.identify(s.ctx); refused != nil {
		return refused
	}
	return err
}
