package api

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/protoadapt"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/snapshot"
	"suil.dev/suil/server/internal/store"
)

// maxDetailsSize keeps a status, in base64, within the 8 KiB of trailers that
// many gRPC clients accept.
const maxDetailsSize = 5000

// statusOf returns the status that a handler's error stands for.
func statusOf(err error) *status.Status {
	if s, ok := status.FromError(err); ok {
		return s
	}
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return status.FromContextError(err)
	case errors.Is(err, site.ErrNoMatch), errors.Is(err, store.ErrNotFound):
		return status.New(codes.NotFound, err.Error())
	case errors.Is(err, site.ErrBadSelector):
		return status.New(codes.InvalidArgument, err.Error())
	}
	if problems, ok := errors.AsType[*problem.Error](err); ok {
		return problemStatus(problems.Problems)
	}
	switch {
	case errors.Is(err, snapshot.ErrInvalid):
		return status.New(codes.InvalidArgument, err.Error())
	case errors.Is(err, snapshot.ErrTooLarge):
		return status.New(codes.ResourceExhausted, err.Error())
	default:
		return status.New(codes.Internal, err.Error())
	}
}

// problemStatus carries as many of a site's errors as there is room for.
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
	if left := len(problems) - len(details); left > 0 {
		message += fmt.Sprintf(", %d of them not shown\n  hint: `suilctl validate` lists them all", left)
	}
	plain := status.New(codes.FailedPrecondition, message)
	if detailed, err := plain.WithDetails(details...); err == nil {
		return detailed
	}
	return plain
}
