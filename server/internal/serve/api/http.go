package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"connectrpc.com/connect"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// Mount adds every method of suil.v1 to a mux, at "/suil.v1.SERVICE/METHOD". They speak the
// Connect protocol, and have the same handlers, gate and limits as over gRPC.
func (a *API) Mount(mux *http.ServeMux) {
	a.services.register(connectMux{mux: mux, gate: a.gate})
}

// connectMux is a grpc.ServiceRegistrar that serves gRPC's handlers over HTTP.
type connectMux struct {
	mux  *http.ServeMux
	gate *gate
}

func (c connectMux) RegisterService(service *grpc.ServiceDesc, handlers any) {
	for _, method := range service.Methods {
		path, options := c.describe(service.ServiceName, method.MethodName)
		c.handle(path, unaryType, connect.NewUnaryHandler(path, c.unary(handlers, method), options))
	}
	for _, method := range service.Streams {
		path, options := c.describe(service.ServiceName, method.StreamName)
		run := func(stream grpc.ServerStream) error {
			info := &grpc.StreamServerInfo{FullMethod: path, IsClientStream: method.ClientStreams, IsServerStream: method.ServerStreams}
			return connectError(c.gate.stream(handlers, stream, info, method.Handler))
		}
		if method.ClientStreams { // No method streams both ways.
			c.handle(path, streamType, whileSending(connect.NewClientStreamHandler(path, clientStream(run), options)))
		} else {
			c.handle(path, streamType, connect.NewServerStreamHandler(path, serverStream(run), options))
		}
	}
	c.mux.HandleFunc("/"+service.ServiceName+"/", func(w http.ResponseWriter, r *http.Request) {
		// The write fails only if the client has gone.
		_ = connect.NewErrorWriter().Write(w, r, connect.NewError(connect.CodeUnimplemented, fmt.Errorf("this server has no method %.200q", r.URL.Path)))
	})
}

// The content types of JSON, for a method without and with a stream.
const (
	unaryType  = "application/json"
	streamType = "application/connect+json"
)

// handle mounts a method. Connect refuses a wrong content type without a word, so this explains the usual ones.
func (c connectMux) handle(path, wanted string, method http.Handler) {
	c.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		switch given := r.Header.Get("Content-Type"); given {
		case "", "application/x-www-form-urlencoded", unaryType, streamType:
			if given != wanted && r.Method == http.MethodPost {
				http.Error(w, "this method needs Content-Type: "+wanted, http.StatusUnsupportedMediaType)
				return
			}
		}
		method.ServeHTTP(w, r)
	})
}

// describe returns the path of a method, and the options of its handler.
func (c connectMux) describe(service, method string) (string, connect.HandlerOption) {
	return "/" + service + "/" + method, connect.WithHandlerOptions(
		connect.WithReadMaxBytes(maxRequestSize),
		connect.WithCodec(jsonCodec{name: "json"}),
		connect.WithCodec(jsonCodec{name: "json; charset=utf-8"}),
		// A caller without the right to a method is refused before its request is read.
		connect.WithRequestGate(func(ctx context.Context, spec connect.Spec, _ connect.Peer, header http.Header) (context.Context, error) {
			ctx = metadata.NewIncomingContext(ctx, metadata.MD{"authorization": header.Values("Authorization")})
			_, err := c.gate.admit(ctx, spec.Procedure)
			return ctx, connectError(err)
		}),
		connect.WithRequestInitializer(func(_ connect.Spec, into any) (err error) {
			if b, ok := into.(*box); ok {
				b.Message, err = newRequest(protoreflect.FullName(service + "." + method))
			}
			return err
		}),
	)
}

// box holds a message of any type, where Connect wants to know the type.
type box struct{ proto.Message }

// newRequest returns an empty request for a method.
func newRequest(method protoreflect.FullName) (proto.Message, error) {
	descriptor, err := protoregistry.GlobalFiles.FindDescriptorByName(method)
	if err != nil {
		return nil, err
	}
	request, err := protoregistry.GlobalTypes.FindMessageByName(descriptor.(protoreflect.MethodDescriptor).Input().FullName())
	if err != nil {
		return nil, err
	}
	return request.New().Interface(), nil
}

func (c connectMux) unary(handlers any, method grpc.MethodDesc) func(context.Context, *connect.Request[box]) (*connect.Response[box], error) {
	return func(ctx context.Context, req *connect.Request[box]) (*connect.Response[box], error) {
		resp, err := method.Handler(handlers, ctx, req.Msg.copyTo, c.gate.unary)
		if err != nil {
			return nil, connectError(err)
		}
		return connect.NewResponse(&box{resp.(proto.Message)}), nil
	}
}

func (b *box) copyTo(message any) error {
	proto.Merge(message.(proto.Message), b.Message)
	return nil
}

// connectError returns a gRPC status as Connect's error, which has the same codes and details.
func connectError(err error) error {
	if err == nil {
		return nil
	}
	s := status.Convert(err)
	converted := connect.NewError(connect.Code(s.Code()), errors.New(s.Message()))
	for _, packed := range s.Proto().GetDetails() {
		if detail, err := connect.NewErrorDetail(packed); err == nil {
			converted.AddDetail(detail)
		}
	}
	return converted
}
