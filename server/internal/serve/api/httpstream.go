package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// ReadTimeout is how long an HTTP client may take to send a request. One that
// streams its requests may take any time, but may not be silent for that long.
const ReadTimeout = time.Minute

func serverStream(run func(grpc.ServerStream) error) func(context.Context, *connect.Request[box], *connect.ServerStream[box]) error {
	return func(ctx context.Context, req *connect.Request[box], out *connect.ServerStream[box]) error {
		// gRPC's handler receives only once.
		return run(httpStream{ctx: ctx, receive: req.Msg.copyTo, send: out.Conn().Send})
	}
}

func clientStream(run func(grpc.ServerStream) error) func(context.Context, *connect.ClientStream[box]) (*connect.Response[box], error) {
	return func(ctx context.Context, in *connect.ClientStream[box]) (*connect.Response[box], error) {
		var resp box
		err := run(httpStream{ctx: ctx, receive: in.Conn().Receive, send: func(message any) error {
			resp.Message = message.(proto.Message)
			return nil
		}})
		return connect.NewResponse(&resp), err
	}
}

// httpStream is a grpc.ServerStream over HTTP.
type httpStream struct {
	ctx           context.Context
	receive, send func(message any) error
}

func (s httpStream) Context() context.Context  { return s.ctx }
func (s httpStream) RecvMsg(message any) error { return streamError(s.receive(message)) }
func (s httpStream) SendMsg(message any) error { return streamError(s.send(message)) }

// No handler of suil.v1 sends metadata.

func (httpStream) SetHeader(metadata.MD) error  { return errors.ErrUnsupported }
func (httpStream) SendHeader(metadata.MD) error { return errors.ErrUnsupported }
func (httpStream) SetTrailer(metadata.MD)       {}

// streamError returns an error of Connect's stream as gRPC's stream would.
func streamError(err error) error {
	if errors.Is(err, io.EOF) {
		return io.EOF
	}
	if failure, ok := errors.AsType[*connect.Error](err); ok {
		return status.Error(codes.Code(failure.Code()), failure.Message())
	}
	return err
}

// whileSending lets a request outlast the server's ReadTimeout for as long as more of it comes.
func whileSending(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		patient := *r
		patient.Body = patientBody{ReadCloser: r.Body, control: http.NewResponseController(w)}
		next.ServeHTTP(w, &patient)
	})
}

type patientBody struct {
	io.ReadCloser
	control *http.ResponseController
}

// Read lifts the deadline at the end of the request, since it would otherwise cancel a long call.
func (b patientBody) Read(p []byte) (int, error) {
	if err := b.control.SetReadDeadline(time.Now().Add(ReadTimeout)); err != nil {
		return 0, err
	}
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		_ = b.control.SetReadDeadline(time.Time{}) // It has just worked.
	}
	return n, err
}
