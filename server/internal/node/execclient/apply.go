package execclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
)

const (
	chunkSize = 256 << 10
	// maxPrinted is twice what an executor lets one operation print.
	maxPrinted = 2 << 20
)

// Operation is an operation with what the server must do for it.
type Operation struct {
	*executorv1.Operation
	// Contents opens the files that are streamed after it, in order.
	Contents []kind.Opener
	// Try makes a relayed check, once its turn has come. Its error becomes the result's.
	Try func(context.Context) error
}

// Listener is told the progress of operations, each identified by its index.
type Listener interface {
	// Started says that an operation is now the current one. The executor may still skip it.
	Started(index int)
	Printed(index int, output []byte)
	Ended(index int, result *executorv1.Result)
	Warned(warning string)
}

// Apply streams operations without waiting for their results. When ctx ends,
// the current operation finishes and no more start. Without an error, those
// that have no result were not tried; with one, their outcome is unknown.
func (c *Client) Apply(ctx context.Context, ops []Operation, listener Listener) error {
	if slices.ContainsFunc(ops, func(op Operation) bool { return op.GetGuarding().GetUrgent() }) {
		c.setGuarded(true)
	}
	call, dog := watch(context.WithoutCancel(ctx), margin)
	s := &sender{rpc: c.rpc, ops: ops, dog: dog}
	var sending sync.WaitGroup
	defer sending.Wait()
	defer dog.stop()

	var err error
	if s.stream, err = c.rpc.Apply(call); err != nil {
		return c.explain(call, err)
	}
	// Stop is a separate call, so that it overtakes the operations already in the stream.
	defer context.AfterFunc(ctx, func() { _, _ = c.rpc.Stop(call, new(executorv1.StopRequest)) })()
	sending.Go(func() { s.sendAll(ctx) })

	if err := s.receiveAll(ctx, listener); err != nil {
		return c.explain(call, err)
	}
	return nil
}

// sender is one stream of operations.
type sender struct {
	rpc      executorv1.ExecutorServiceClient
	stream   executorv1.ExecutorService_ApplyClient
	ops      []Operation
	dog      *watchdog
	received budget
	// causes maps an operation's index to why it fails, where only the server knows that.
	causes sync.Map
}

func (s *sender) receiveAll(ctx context.Context, listener Listener) error {
	for i, op := range s.ops {
		s.dog.allow(operationLimit(op.Operation))
		listener.Started(i)
		result, err := s.receiveResult(i, listener)
		if errors.Is(err, io.EOF) && ctx.Err() != nil {
			return nil //nolint:nilerr // The stream ends early because the rest was never sent.
		} else if err != nil {
			return endedEarly(err)
		}
		if cause, ok := s.causes.Load(i); ok && result.GetStatus() == executorv1.Status_STATUS_FAILED {
			result.Error = fmt.Sprint(cause)
		}
		listener.Ended(i, result)
	}
	s.dog.allow(operationTimeout)
	if _, err := s.receiveResult(len(s.ops), listener); err == nil {
		return fmt.Errorf("%w: it sends too many results", errProtocol)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (s *sender) receiveResult(index int, listener Listener) (*executorv1.Result, error) {
	printed, warned, judged := 0, false, false
	for {
		resp, err := s.stream.Recv()
		if err != nil {
			return nil, err
		}
		if err := s.received.spend(proto.Size(resp) - len(resp.GetOutput())); err != nil {
			return nil, err
		}
		printed += len(resp.GetOutput())
		switch result := resp.GetResult(); {
		case result.GetStatus() >= executorv1.Status_STATUS_DONE && result.GetStatus() <= executorv1.Status_STATUS_SKIPPED:
			return result, nil
		case len(resp.GetOutput()) > 0 && index < len(s.ops) && printed <= maxPrinted:
			listener.Printed(index, resp.GetOutput())
		case resp.GetWarning() != "" && !warned:
			warned = true
			listener.Warned(resp.GetWarning())
		case resp.GetAwaitsVerdict() && index < len(s.ops) && s.ops[index].Try != nil && !judged:
			judged = true
			if err := s.judge(index); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("%w: it sends what no operation asked for", errProtocol)
		}
	}
}

// judge makes a relayed check, and tells the executor how it went.
func (s *sender) judge(index int) error {
	ctx := s.stream.Context() // It ends with the connection, and so does the check.
	failure := s.ops[index].Try(ctx)
	if failure != nil {
		s.causes.Store(index, fault.Text(failure))
	}
	_, err := s.rpc.Judge(ctx, &executorv1.JudgeRequest{Passed: failure == nil})
	return err
}

// sendAll stops at the first error, which the receiving side also gets.
func (s *sender) sendAll(ctx context.Context) {
	defer func() { _ = s.stream.CloseSend() }()
	for i, op := range s.ops {
		if ctx.Err() != nil || s.send(ctx, i, chunked(op)) != nil {
			return
		}
	}
}

// chunked returns op with its content streamed, if that is too large for one message.
func chunked(op Operation) Operation {
	data := op.GetChangePath().GetFile().GetData()
	if len(data) <= chunkSize {
		return op
	}
	op.Operation = proto.CloneOf(op.Operation)
	file := op.GetChangePath().GetFile()
	file.Data, file.Streamed = nil, true
	op.Contents = []kind.Opener{func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
	return op
}

func (s *sender) send(ctx context.Context, index int, op Operation) error {
	if err := s.stream.Send(&executorv1.ApplyRequest{Part: &executorv1.ApplyRequest_Operation{Operation: op.Operation}}); err != nil {
		return err
	}
	for _, open := range op.Contents {
		// Content that cannot be read ends early, and then fails on its hash.
		if err := s.sendContent(ctx, open); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			s.causes.Store(index, "read the content on the server: "+fault.Text(err))
		}
		if err := s.sendChunk(nil); err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) sendContent(ctx context.Context, open kind.Opener) error {
	content, err := open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	chunks := writerFunc(func(chunk []byte) (int, error) {
		defer s.dog.extend(operationTimeout)
		return len(chunk), cmp.Or(s.sendChunk(chunk), ctx.Err())
	})
	// Hiding the reader's WriteTo keeps each chunk within the buffer's size.
	_, err = io.CopyBuffer(chunks, struct{ io.Reader }{content}, make([]byte, chunkSize))
	return err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (s *sender) sendChunk(chunk []byte) error {
	return s.stream.Send(&executorv1.ApplyRequest{Part: &executorv1.ApplyRequest_Chunk{Chunk: chunk}})
}

func operationLimit(op *executorv1.Operation) time.Duration {
	switch {
	case op.GetRun() != nil:
		return commandLimit(op.GetRun().GetCommand())
	case op.GetCheck() != nil:
		return time.Duration(op.GetCheck().GetTimeoutNanoseconds()) + margin
	case op.GetChangePackages() != nil:
		return packageTimeout
	}
	return operationTimeout
}
