package service

import (
	"context"
	"errors"
	"net"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Relay implements the protocol. The connection lasts until either end hangs up.
func (*Service) Relay(stream executorv1.ExecutorService_RelayServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	conn, err := new(net.Dialer).DialContext(stream.Context(), "tcp", first.GetAddress())
	if err != nil {
		return stream.Send(&executorv1.RelayResponse{Error: err.Error()})
	}
	context.AfterFunc(stream.Context(), func() { conn.Close() }) // It also ends when this call returns.
	go func() {
		for {
			req, err := stream.Recv()
			if err != nil {
				return
			}
			_, _ = conn.Write(req.GetData()) // A peer that has stopped reading may still have answered.
		}
	}()
	var received []byte // The first response is empty.
	for {
		if err := stream.Send(&executorv1.RelayResponse{Data: received}); err != nil {
			return err
		}
		received = make([]byte, 32<<10)
		n, _ := conn.Read(received) // The server sees any failure as the end of the connection.
		if n == 0 {
			return nil
		}
		received = received[:n]
	}
}

// Judge implements the protocol.
func (s *Service) Judge(_ context.Context, req *executorv1.JudgeRequest) (*executorv1.JudgeResponse, error) {
	select {
	case s.verdicts <- req.GetPassed():
	default:
	}
	return new(executorv1.JudgeResponse), nil
}

// awaitVerdict holds a relayed check's place while the server makes it. Its caller holds the guard's lock.
func (st *stage) awaitVerdict() error {
	if err := st.stream.Send(&executorv1.ApplyResponse{Part: &executorv1.ApplyResponse_AwaitsVerdict{AwaitsVerdict: true}}); err != nil {
		return err
	}
	ctx := st.stream.Context()
	for {
		select {
		case passed := <-st.verdicts:
			switch {
			case st.guard.Expired(): // What was checked has been undone since.
				return errAbandoned
			case !passed:
				return errors.New("the check failed")
			}
			return nil
		case <-ctx.Done():
			return errAbandoned
		case <-time.After(time.Second):
			// An earlier change may have cut the server off, so the guard's timer must run while it is silent.
			st.guard.Unlock()
			st.link.AwaitPeer(ctx)
			st.guard.Lock()
		}
	}
}
