package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	rpccode "google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// Exit statuses. With --detailed-exitcodes, the last two add up.
const (
	exitOK         = 0
	exitFailure    = 1
	exitChanges    = 2
	exitNodeFailed = 4
)

// exitError sets the exit status of a command that has already printed its outcome.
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
		// What failed the command, such as a full disk, fails the closing too, and is told once.
		errs[0] = cmp.Or(err, a.client.Close())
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
		a.console.Notify(append(view.Problems(f.problems), view.Error(f.message, f.hint)...)...)
		if asJSON && !a.console.Printed() {
			a.console.Data(plain.JSONLine(f.data()))
		}
	}
	return code
}

// failure is why a command failed, with the site's problems if they are the cause.
type failure struct {
	code          codes.Code
	message, hint string
	problems      []*suilv1.Problem
}

func (a *app) failure(err error) failure {
	var failed interface {
		error
		GRPCStatus() *status.Status
	}
	if !errors.As(err, &failed) {
		return failure{code: a.localCode(err), message: err.Error(), hint: fault.HintOf(err)}
	}
	f := a.statusFailure(failed.GRPCStatus())
	f.code = failed.GRPCStatus().Code()
	f.message = strings.Replace(err.Error(), failed.Error(), f.message, 1)
	f.hint = cmp.Or(fault.HintOf(err), f.hint)
	return f
}

// localCode returns the code that a server would give to an error of suilctl's own.
func (a *app) localCode(err error) codes.Code {
	switch code := fault.CodeOf(err); {
	case code != fault.Unknown:
		return code.GRPC(codes.Unknown)
	case errors.Is(err, fs.ErrNotExist):
		return codes.NotFound
	case errors.Is(err, fs.ErrExist):
		return codes.AlreadyExists
	case errors.Is(err, fs.ErrPermission):
		return codes.PermissionDenied
	case errors.Is(err, errInterrupted), errors.Is(err, errTerminated), errors.Is(err, context.Canceled):
		return codes.Canceled
	case errors.Is(err, context.DeadlineExceeded):
		return codes.DeadlineExceeded
	case a.settings == nil: // The command has not got past its arguments and settings.
		return codes.InvalidArgument
	}
	return codes.FailedPrecondition // The rest are about this machine: a key, a file or a program.
}

func (f failure) data() *suilv1.Value {
	return plain.Map(plain.Entry("error", plain.Map(
		plain.Entry("message", plain.String(strings.ToValidUTF8(f.message, "?"))),
		plain.Entry("hint", plain.String(strings.ToValidUTF8(f.hint, "?"))),
		plain.Entry("problems", plain.Messages(f.problems)),
		plain.Entry("code", plain.String(strings.ToLower(rpccode.Code(f.code).String()))),
	)))
}

// statusFailure converts a gRPC status. It rewords or adds a hint to the errors that gRPC itself
// produces.
func (a *app) statusFailure(s *status.Status) failure {
	f := failure{message: s.Message()}
	for _, detail := range s.Details() {
		switch detail := detail.(type) {
		case *suilv1.Problem:
			f.problems = append(f.problems, detail)
		case *suilv1.ErrorHint:
			f.hint = detail.GetText()
		}
	}
	if a.client == nil || a.client.Server == "" || f.hint != "" {
		return f
	}
	switch server := a.client.Server; s.Code() {
	case codes.Unauthenticated:
		f.hint = fmt.Sprintf(`get a new token, and run "suilctl login %s"`, server)
	case codes.Unimplemented:
		f.hint = "the server may be older than this suilctl"
	case codes.Unavailable:
		return unreachable(server, f.message)
	}
	return f
}

// unreachable explains a failed connection. It has to match gRPC's text, since a status does not wrap
// its cause.
func unreachable(server, message string) failure {
	if _, cause, ok := strings.Cut(message, "x509: "); ok {
		return failure{
			message: fmt.Sprintf("cannot trust %s: %s", server, strings.TrimSuffix(cause, `"`)),
			hint:    "give --ca the server's ca.pem, and call it by a name in its certificate",
		}
	}
	if _, cause, ok := strings.Cut(message, `desc = "transport: `); ok {
		message = strings.TrimPrefix(strings.TrimSuffix(cause, `"`), "Error while dialing: ")
	}
	return failure{message: fmt.Sprintf("cannot reach %s: %s", server, message)}
}
