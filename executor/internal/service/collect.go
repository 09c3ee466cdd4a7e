package service

import (
	"errors"
	"io"
	"slices"
	"time"

	"suil.dev/suil/executor/internal/accounts"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
)

const chunkSize = 256 << 10

// Collect implements the protocol.
func (s *Service) Collect(stream executorv1.ExecutorService_CollectServer) error {
	c := s.newCollector()
	defer c.close()
	ctx := accounts.ReadOnce(stream.Context())
	for {
		req, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		start := time.Now()
		observation, err := c.observe(ctx, req.GetProbe())
		if err != nil {
			observation = &executorv1.Observation{Kind: &executorv1.Observation_Error{Error: fault.Text(err)}}
		}
		if err := sendObservation(stream, observation, time.Since(start)); err != nil {
			return err
		}
	}
}

func sendObservation(stream executorv1.ExecutorService_CollectServer, observation *executorv1.Observation, took time.Duration) error {
	if state := observation.GetPath(); state != nil {
		for chunk := range slices.Chunk(state.GetContent(), chunkSize) {
			if err := stream.Send(&executorv1.CollectResponse{Part: &executorv1.CollectResponse_Chunk{Chunk: chunk}}); err != nil {
				return err
			}
		}
		state.Content = nil
	}
	return stream.Send(&executorv1.CollectResponse{Part: &executorv1.CollectResponse_Observation{Observation: observation}, Milliseconds: uint32(took.Milliseconds())})
}
