package service

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"suil.dev/suil/executor/internal/disk"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
)

// stage is one stream of operations.
type stage struct {
	*Service
	stream executorv1.ExecutorService_ApplyServer
	// succeeded has an entry for each operation so far.
	succeeded []bool
	// set is the open set of changes, if there is one.
	set *set
	// unitsChanged says that systemd has unit files to read again.
	unitsChanged bool
}

// Apply implements the protocol.
func (s *Service) Apply(stream executorv1.ExecutorService_ApplyServer) error {
	s.applying.Lock()
	defer s.applying.Unlock()

	// An operation that has started runs to its end, even if the stream breaks.
	ctx := context.WithoutCancel(stream.Context())
	st := &stage{Service: s, stream: stream}
	err := cmp.Or(st.serve(ctx), s.disk.Flush())
	if warning := st.tidy(ctx); warning != nil && err == nil {
		return stream.Send(&executorv1.ApplyResponse{Part: &executorv1.ApplyResponse_Warning{Warning: fault.Text(warning)}})
	}
	return err
}

func (st *stage) serve(ctx context.Context) error {
	for {
		req, err := st.stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		op := req.GetOperation()
		if op == nil {
			continue // The content of an operation that did not read it all.
		}
		if st.readOnly && op.GetCheck() == nil {
			return status.Error(codes.PermissionDenied, "this executor was started for a plan, and refuses operations")
		}
		if op.GetGuarding().GetUrgent() {
			st.link.SetGuarded(true)
		}
		// A silent server may have lost the run to another, which has recorded it as ended.
		st.link.AwaitPeer(st.stream.Context())
		out := newOutput(st.stream)
		result := st.attempt(ctx, op, out)
		out.close()
		st.succeeded = append(st.succeeded, result.GetStatus() == executorv1.Status_STATUS_DONE)
		if err := st.stream.Send(&executorv1.ApplyResponse{Part: &executorv1.ApplyResponse_Result{Result: result}}); err != nil {
			return err
		}
	}
}

// attempt carries out an operation, if it may still start.
func (st *stage) attempt(ctx context.Context, op *executorv1.Operation, out io.Writer) *executorv1.Result {
	st.guard.Lock()
	defer st.guard.Unlock()

	unmet := slices.ContainsFunc(op.GetNeeds(), func(i uint32) bool { return int(i) >= len(st.succeeded) || !st.succeeded[i] })
	if unmet || st.stopped.Load() || st.guard.Expired() || st.stream.Context().Err() != nil {
		return &executorv1.Result{Status: executorv1.Status_STATUS_SKIPPED}
	}
	start, stamp := time.Now(), disk.Now()
	notes, err := st.perform(ctx, op, out)
	result := &executorv1.Result{Status: executorv1.Status_STATUS_DONE, Notes: notes, Nanoseconds: int64(time.Since(start))}
	result.Started, result.Ended = stamp, time.Now().UnixNano()
	switch {
	case errors.Is(err, errAbandoned):
		result.Status = executorv1.Status_STATUS_SKIPPED
	case err != nil:
		result.Status, result.Error, result.PathChanged = executorv1.Status_STATUS_FAILED, fault.Text(err), isPartial(err)
	}
	return result
}

// tidy restores an unfinished set and reloads changed units, however the stream ended.
func (st *stage) tidy(ctx context.Context) error {
	st.guard.Lock()
	defer st.guard.Unlock()
	return errors.Join(st.abandonSet(ctx), st.rereadUnits(ctx))
}

// errAbandoned says that an operation gave up before it changed anything.
var errAbandoned = errors.New("the server stopped sending")

// chunkReader reads the content that follows an operation. Its caller holds the
// guard's lock.
type chunkReader struct {
	stage *stage
	rest  []byte
}

func (r *chunkReader) Read(p []byte) (int, error) {
	if len(r.rest) == 0 {
		// The guard's timer must run while we wait for the server.
		r.stage.guard.Unlock()
		req, err := r.stage.stream.Recv()
		r.stage.guard.Lock()
		if err != nil || req.GetOperation() != nil || r.stage.guard.Expired() {
			return 0, errAbandoned
		}
		if r.rest = req.GetChunk(); len(r.rest) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
