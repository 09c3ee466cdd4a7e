package api

import (
	"context"
	"slices"

	"google.golang.org/grpc"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/node/adhoc"
	"suil.dev/suil/server/internal/store"
)

// fetchedPiece is the most content that one message of ReadFetchedFile carries.
const fetchedPiece = 256 << 10

func (s services) ListTasks(ctx context.Context, req *suilv1.ListTasksRequest) (*suilv1.ListTasksResponse, error) {
	compiler, err := s.compiler(ctx, req.GetRevision())
	if err != nil {
		return nil, err
	}
	all, err := compiler.Tasks()
	if err != nil {
		return nil, err
	}
	tasks, next, err := pagedSlice(req, (*suilv1.Task).GetName, all)
	return &suilv1.ListTasksResponse{Tasks: tasks, NextPageToken: next}, err
}

func (s services) StartTask(ctx context.Context, req *suilv1.StartTaskRequest) (*suilv1.StartTaskResponse, error) {
	run, err := s.Engine.StartTask(ctx, requester(ctx), req)
	return &suilv1.StartTaskResponse{Run: run}, err
}

func (s services) SelectNodes(ctx context.Context, req *suilv1.SelectNodesRequest) (*suilv1.SelectNodesResponse, error) {
	rev, err := s.Library.OpenForRun(ctx, req.GetRevision())
	if err != nil {
		return nil, err
	}
	inventory, err := rev.Inventory()
	if err != nil {
		return nil, err
	}
	nodes, err := inventory.Select(req.GetTargets())
	if err != nil {
		return nil, err
	}
	resp := &suilv1.SelectNodesResponse{Revision: rev.ID}
	for _, node := range nodes {
		resp.Nodes = append(resp.Nodes, node.Name)
	}
	return resp, s.Library.Save(ctx, rev, callerOf(ctx).GetActor(), func(store.Tx) error { return nil })
}

func (s services) StartCommand(ctx context.Context, req *suilv1.StartCommandRequest) (*suilv1.StartCommandResponse, error) {
	run, err := s.Engine.StartCommand(ctx, requester(ctx), req)
	return &suilv1.StartCommandResponse{Run: run}, err
}

func (s services) ListCommandResults(req *suilv1.ListCommandResultsRequest, stream grpc.ServerStreamingServer[suilv1.ListCommandResultsResponse]) error {
	ctx := stream.Context()
	run, err := s.run(ctx, req.GetRunId())
	if err != nil {
		return err
	}
	if run.GetCommand() == nil {
		return fault.Precondition.Errorf("run %s is not of a command", run.GetId())
	}
	nodes, err := store.Get(ctx, s.State, func(r store.Reader) ([]*storev1.RunNode, error) { return history.Nodes(r, run.GetId()) })
	if err != nil {
		return err
	}
	for _, node := range nodes {
		result, err := s.commandResult(ctx, node)
		if err == nil {
			err = stream.Send(&suilv1.ListCommandResultsResponse{Result: result})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s services) commandResult(ctx context.Context, node *storev1.RunNode) (*suilv1.CommandResult, error) {
	var described *suilv1.RunNode
	var report *suilv1.Report
	err := s.State.View(ctx, func(r store.Reader) (err error) {
		if described, err = history.DescribeNode(r, node); err == nil && node.GetReport() != "" {
			report, err = history.Report(r, node)
		}
		return err
	})
	if err == nil {
		err = s.unseal(ctx, true, report.GetResources()...)
	}
	return adhoc.Result(described, report), err
}

func (s services) StartFetch(ctx context.Context, req *suilv1.StartFetchRequest) (*suilv1.StartFetchResponse, error) {
	run, err := s.Engine.StartFetch(ctx, requester(ctx), req)
	return &suilv1.StartFetchResponse{Run: run}, err
}

func (s services) ReadFetchedFile(req *suilv1.ReadFetchedFileRequest, stream grpc.ServerStreamingServer[suilv1.ReadFetchedFileResponse]) error {
	ctx := stream.Context()
	return s.Engine.ReadFetched(ctx, callerOf(ctx).GetActor(), req.GetRunId(), req.GetNode(), func(part []byte) error {
		for piece := range slices.Chunk(part, fetchedPiece) {
			if err := stream.Send(&suilv1.ReadFetchedFileResponse{Content: piece}); err != nil {
				return err
			}
		}
		return nil
	})
}
