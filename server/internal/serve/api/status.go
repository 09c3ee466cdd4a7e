package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/protoadapt"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/rollout"
)

// maxDetailsSize keeps a status, in base64, within the 8 KiB of trailers that
// many gRPC clients accept.
const maxDetailsSize = 5000

// statusOf turns a handler's error into a gRPC status. If one typed error wraps
// another, the outer one decides the code.
func statusOf(err error) *status.Status {
	if s, ok := status.FromError(err); ok { // nil, or from the call's own stream
		return s
	}
	code := fault.CodeOf(err)
	if code == fault.Unknown && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		return status.FromContextError(err)
	}
	if wanted, ok := errors.AsType[rollout.PasswordWantedError](err); ok {
		return newStatus(codes.FailedPrecondition, err.Error(), "", &suilv1.PasswordWanted{User: wanted.User, Node: wanted.Node})
	}
	if problems, ok := errors.AsType[*problem.Error](err); ok && fault.CodeOf(problems) == code {
		return problemStatus(problems.Problems)
	}
	return newStatus(code.GRPC(codes.Internal), err.Error(), fault.HintOf(err))
}

func newStatus(code codes.Code, message, hint string, details ...protoadapt.MessageV1) *status.Status {
	if hint != "" {
		details = append(details, &suilv1.ErrorHint{Text: strings.ToValidUTF8(hint, "\uFFFD")})
	}
	plain := status.New(code, strings.ToValidUTF8(message, "\uFFFD"))
	if detailed, err := plain.WithDetails(details...); err == nil {
		return detailed
	}
	return plain
}

// problemStatus returns a status whose details are as many of a site's errors as fit.
func problemStatus(problems []*suilv1.Problem) *status.Status {
	const overhead = 45 // of each detail, for its type and framing
	problems = slices.DeleteFunc(slices.Clone(problems), func(p *suilv1.Problem) bool {
		return p.GetSeverity() == suilv1.Severity_SEVERITY_WARNING
	})
	var details []protoadapt.MessageV1
	size := 0
	for _, p := range problems {
		if size += proto.Size(p) + overhead; size > maxDetailsSize {
			break
		}
		details = append(details, p)
	}

	message := fmt.Sprintf("the site has %d errors", len(problems))
	if len(problems) == 1 {
		message = "the site has an error"
	}
	var hint string
	if left := len(problems) - len(details); left > 0 {
		message += fmt.Sprintf(", %d of them not shown", left)
		hint = "`suilctl validate` lists them all"
	}
	return newStatus(codes.FailedPrecondition, message, hint, details...)
}
