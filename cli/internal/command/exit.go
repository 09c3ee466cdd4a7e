package command

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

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
// exit status.
func (a *app) exit(ctx context.Context, err error) int {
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
		if !errors.Is(err, syscall.EPIPE) {
			a.report(err)
		}
	}
	return code
}

// report prints an error, after the site's problems if it carries any.
func (a *app) report(err error) {
	var failed interface {
		error
		GRPCStatus() *status.Status
	}
	if !errors.As(err, &failed) {
		a.console.Notify(view.Error(err.Error())...)
		return
	}
	var problems []*suilv1.Problem
	for _, detail := range failed.GRPCStatus().Details() {
		if p, ok := detail.(*suilv1.Problem); ok {
			problems = append(problems, p)
		}
	}
	message := strings.Replace(err.Error(), failed.Error(), a.explain(failed.GRPCStatus()), 1)
	a.console.Notify(append(view.Problems(problems), view.Error(message)...)...)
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
