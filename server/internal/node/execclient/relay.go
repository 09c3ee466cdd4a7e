package execclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Dial returns a TCP connection that the node makes, to a host that the node resolves.
// The connection ends with ctx. An error says nothing of the executor's health.
func (c *Client) Dial(ctx context.Context, address string) (_ net.Conn, err error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer func() {
		if err != nil {
			hangUp()
		}
	}()
	stream, err := c.rpc.Relay(ctx)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	_ = stream.Send(&executorv1.RelayRequest{Address: address}) // Recv returns the cause.
	switch first, err := stream.Recv(); {
	case err != nil:
		return nil, c.explain(ctx, endedEarly(err))
	case first.GetError() != "":
		return nil, errors.New(first.GetError())
	}

	near, far := net.Pipe()
	context.AfterFunc(ctx, func() { far.Close() })
	go func() {
		defer hangUp()
		for buffer := make([]byte, 32<<10); ; {
			n, err := far.Read(buffer)
			if err != nil {
				return
			}
			// If the stream has ended, what it has brought must still be read.
			_ = stream.Send(&executorv1.RelayRequest{Data: bytes.Clone(buffer[:n])})
		}
	}()
	go func() {
		defer hangUp()
		for {
			resp, err := stream.Recv()
			if err != nil || len(resp.GetData()) == 0 {
				return
			}
			if _, err := far.Write(resp.GetData()); err != nil {
				return
			}
		}
	}()
	return near, nil
}

// ReadFile returns the content of a regular file on the node, if that has at most limit bytes.
func (c *Client) ReadFile(ctx context.Context, path string, limit int64) ([]byte, error) {
	probe := &executorv1.PathProbe{Path: path, Follow: true, ContentLimit: limit}
	answers, err := c.Observe(ctx, []*executorv1.Probe{{Kind: &executorv1.Probe_Path{Path: probe}}})
	if err != nil {
		return nil, err
	}
	switch found := answers[0].GetPath(); {
	case found == nil:
		return nil, errors.New(answers[0].GetError())
	case found.GetType() == executorv1.PathType_PATH_TYPE_UNSPECIFIED:
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case !found.GetHasContent():
		return nil, fmt.Errorf("%s is not a regular file of at most %d bytes", path, limit)
	default:
		return found.GetContent(), nil
	}
}
