package console

import (
	"cmp"
	"net/http"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// errorView is an error as the templates "error" and "error-notice" show it.
type errorView struct {
	Title, Message string
	// Advice says what to do next.
	Advice   string
	Problems []*suilv1.Problem
}

func (v errorView) page(httpStatus int) page {
	return page{Title: v.Title, Template: "error", View: v, Status: httpStatus}
}

// codeOf returns the code of the API's error, or of a screen's own [fault.Error].
func codeOf(err error) codes.Code { return fault.CodeOf(err).GRPC(status.Code(err)) }

// explain returns an error for people, and its HTTP status.
func explain(err error) (errorView, int) {
	s := status.Convert(err)
	v := errorView{Message: s.Message(), Advice: fault.HintOf(err)}
	for _, detail := range s.Details() {
		switch detail := detail.(type) {
		case *suilv1.ErrorHint:
			v.Advice = detail.GetText()
		case *suilv1.Problem:
			v.Problems = append(v.Problems, detail)
		}
	}
	as := func(httpStatus int, title, advice string) (errorView, int) {
		v.Title, v.Advice = title, cmp.Or(v.Advice, advice)
		return v, httpStatus
	}
	switch codeOf(err) {
	case codes.InvalidArgument, codes.ResourceExhausted:
		return as(http.StatusBadRequest, "Not understood", "Correct it, and try again.")
	case codes.NotFound:
		return as(http.StatusNotFound, "Not found", "Check the address, or look for it in Fleet or Runs.")
	case codes.Unauthenticated:
		return as(http.StatusUnauthorized, "Token refused", "Ask an admin for a new token.")
	case codes.PermissionDenied:
		return as(http.StatusForbidden, "Not allowed", "Sign in with a token that may do this, or ask an admin for one.")
	case codes.FailedPrecondition, codes.AlreadyExists:
		return as(http.StatusConflict, "Not possible now", "Deal with that first, and try again.")
	case codes.Unavailable, codes.DeadlineExceeded, codes.Canceled:
		return as(http.StatusServiceUnavailable, "The server does not answer", "Check that it is running, and reload this page.")
	case codes.Unimplemented:
		return as(http.StatusNotImplemented, "The server is too old", "Upgrade suild to the version of this console.")
	}
	return as(http.StatusInternalServerError, "Something went wrong", "Reload this page. If it happens again, look in the server's log.")
}

func (r *request) errorPage(err error) response {
	if codeOf(err) == codes.Unauthenticated {
		r.caller = nil
		return r.door.turnAway(r, err)
	}
	v, httpStatus := explain(err)
	return v.page(httpStatus)
}

func noSuchPage(r *request) (response, error) {
	if token, ok := r.door.token(r.Request); ok {
		_ = r.identify(token) // It only brings the navigation.
	}
	return nil, fault.NotFound.Errorf("the console has no such page")
}
