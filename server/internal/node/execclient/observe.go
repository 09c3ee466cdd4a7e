package execclient

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// maxReceived limits the bytes of the answers in one exchange, not counting printed output.
const maxReceived = 128 << 20

// budget counts bytes towards maxReceived.
type budget int

func (b *budget) spend(size int) error {
	if *b += budget(size); *b > maxReceived {
		return fmt.Errorf("the node sends more than %d MiB in one exchange", maxReceived>>20)
	}
	return nil
}

// Observe answers probes, in one round trip however many they are.
func (c *Client) Observe(ctx context.Context, probes []*executorv1.Probe) ([]*executorv1.Observation, error) {
	if len(probes) == 0 {
		return nil, nil
	}
	ctx, dog := watch(ctx, margin)
	defer dog.stop()
	stream, err := c.rpc.Collect(ctx)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	go func() {
		for _, probe := range probes {
			if stream.Send(&executorv1.CollectRequest{Probe: probe}) != nil {
				return // Recv returns the cause.
			}
		}
		_ = stream.CloseSend()
	}()

	var received budget
	observations := make([]*executorv1.Observation, len(probes))
	for i, probe := range probes {
		dog.allow(probeLimit(probe))
		watch := c.OnSlow.watch(probe)
		answer, err := receiveObservation(stream, probe, &received)
		if watch.stop(answer); err != nil {
			return nil, c.explain(ctx, err)
		}
		observations[i] = answer.GetObservation()
	}
	_, _ = stream.Recv() // The stream ends once the executor has removed its scratch files.
	return observations, nil
}

func receiveObservation(stream executorv1.ExecutorService_CollectClient, probe *executorv1.Probe, received *budget) (*executorv1.CollectResponse, error) {
	var content []byte
	for {
		resp, err := stream.Recv()
		if err != nil {
			return nil, endedEarly(err)
		}
		if err := received.spend(proto.Size(resp)); err != nil {
			return nil, err
		}
		if observation := resp.GetObservation(); observation != nil {
			if observation.GetError() == "" && caseOf(observation) != caseOf(probe) {
				return nil, fmt.Errorf("%w: it answers another question", errProtocol)
			}
			if state := observation.GetPath(); state != nil {
				state.Content = content
			}
			return resp, nil
		}
		content = append(content, resp.GetChunk()...)
		if len(resp.GetChunk()) == 0 || int64(len(content)) > probe.GetPath().GetContentLimit() {
			return nil, fmt.Errorf("%w: it sends content that was not asked for", errProtocol)
		}
	}
}

// caseOf returns the name of the field that is set in a probe or observation.
func caseOf(m proto.Message) protoreflect.Name {
	r := m.ProtoReflect()
	if field := r.WhichOneof(r.Descriptor().Oneofs().Get(0)); field != nil {
		return field.Name()
	}
	return ""
}

func probeLimit(probe *executorv1.Probe) time.Duration {
	switch {
	case probe.GetCommand() != nil:
		return commandLimit(probe.GetCommand())
	case probe.GetPackage().GetUpgrade(), probe.GetTransaction() != nil, probe.GetPath().GetHash():
		return operationTimeout
	}
	return margin
}
