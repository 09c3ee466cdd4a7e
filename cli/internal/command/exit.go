package command

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Exit statuses. With --detailed-exitcodes, the last two add up.
const (
	exitOK         = 0
	exitFailure    = 1
	exitChanges    = 2
	exitNodeFailed = 4
)

// exitError ends a command that has already said all there is to say.
type exitError struct{ status int }

func (e exitError) Error() string { return fmt.Sprint("exit status ", e.status) }

// exit closes what the command opened, reports what went wrong, and returns the
// exit status. With asJSON, a command that has printed no result prints its error as one.
func (a *app) exit(ctx context.Context, err error, asJSON bool) int {
	code := exitOK
	if exit, ok := errors.AsType[exitError](err); ok {
		code, err = exit.status, nil
	}
	if ctx.Err() != nil && (status.Code(err) == codes.Canceled || errors.Is(err, context.Canceled)) {
		err = context.Cause(ctx)
	}
	errs := []error{err, a.console.OutErr()}
	if a.client != nil {
		errs = append(errs, a.client.Close())
	}
	for _, err := range errs {
		if err == nil {
			continue
		}
		code = exitFailure
		if errors.Is(err, syscall.EPIPE) {
			continue
		}
		f := a.failure(err)
		a.console.Notify(append(view.Problems(f.problems), view.Error(f.message)...)...)
		if asJSON && !a.console.Printed() {
			a.console.Data(plain.JSONLine(f.data()))
		}
	}
	return code
}

// failure is why a command failed, with the site's problems if they are the cause.
type failure struct {
	message  string
	problems []*suilv1.Problem
}

func (a *app) failure(err error) failure {
	var failed interface {
		error
		GRPCStatus() *status.Status
	}
	if !errors.As(err, &failed) {
		return failure{message: err.Error()}
	}
	f := failure{message: strings.Replace(err.Error(), failed.Error(), a.explain(failed.GRPCStatus()), 1)}
	for _, detail := range failed.GRPCStatus().Details() {
		if p, ok := detail.(*suilv1.Problem); ok {
			f.problems = append(f.problems, p)
		}
	}
	return f
}

func (f failure) data() *suilv1.Value {
	message, hint, _ := strings.Cut(strings.ToValidUTF8(f.message, "?"), "\n  hint: ")
	return plain.Map(plain.Entry("error", plain.Map(
		plain.Entry("message", plain.String(message)),
		plain.Entry("hint", plain.String(hint)),
		plain.Entry("problems", plain.Messages(f.problems)),
	)))
}

// explain rewords the failures that come from gRPC rather than from the server.
func (a *app) explain(s *status.Status) string {
	message := s.Message()
	if a.client == nil || a.client.Server == "" || strings.Contains(message, "hint:") {
		return message
	}
	switch s.Code() {
	case codes.Unauthenticated:
		return fmt.Sprintf("%s\n  hint: get a new token, and run \"suilctl login %s\"", message, a.client.Server)
	case codes.Unimplemented:
		return message + "\n  hint: the server may be older than this suilctl"
	case codes.Unavailable:
		if _, cause, ok := strings.Cut(message, "x509: "); ok {
			return fmt.Sprintf("cannot trust %s: %s\n  hint: give --ca the server's ca.pem, and call it by a name in its certificate",
				a.client.Server, strings.TrimSuffix(cause, `"`))
		}
		if _, cause, ok := strings.Cut(message, `desc = "transport: `); ok {
			message = strings.TrimPrefix(strings.TrimSuffix(cause, `"`), "Error while dialing: ")
		}
		return fmt.Sprintf("cannot reach %s: %s", a.client.Server, message)
	}
	return message
}
