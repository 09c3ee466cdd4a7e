package api

import (
	"context"
	"errors"
	"io"
	"regexp"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
)

const maxChunkSize = 1 << 20

var commitPattern = regexp.MustCompile(`^[\w.+-]{0,100}$`)

type pushStream = grpc.ClientStreamingServer[suilv1.PushRevisionRequest, suilv1.PushRevisionResponse]

func (s services) PushRevision(stream pushStream) error {
	ctx := stream.Context()
	first, err := stream.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	header := first.GetHeader()
	if header == nil {
		return fault.Invalid.Errorf("a push must start with its header")
	}
	if !commitPattern.MatchString(header.GetCommit()) {
		return fault.Invalid.Errorf("%.120q is not a Git commit", header.GetCommit())
	}
	if err := checkCheckout(header.GetCheckout()); err != nil {
		return err
	}
	upload, err := snapshot.NewUpload(s.SpoolDir)
	if err != nil {
		return err
	}
	defer upload.Close()
	if err := receiveFiles(stream, upload); err != nil {
		return err
	}
	snap, err := upload.Snapshot(header.GetCommit())
	if err != nil {
		return err
	}
	problems, err := s.Library.Push(ctx, snap, header, callerOf(ctx).GetActor())
	if err != nil {
		return err
	}
	pushed, err := s.Library.Describe(ctx, snap.ID())
	if err != nil {
		return err
	}
	return stream.SendAndClose(&suilv1.PushRevisionResponse{Revision: pushed, Problems: problems})
}

func checkCheckout(checkout *suilv1.Checkout) error {
	if len(checkout.GetAncestors()) > snapshot.MaxAncestors {
		return fault.TooLarge.Errorf("a checkout may list at most %d ancestors", snapshot.MaxAncestors)
	}
	if len(checkout.GetEdited()) > snapshot.MaxEdited {
		return fault.TooLarge.Errorf("a checkout may list at most %d edited paths", snapshot.MaxEdited)
	}
	if len(checkout.GetAuthor()) > snapshot.MaxAuthor {
		return fault.TooLarge.Errorf("a checkout's author may have at most %d bytes", snapshot.MaxAuthor)
	}
	for _, commit := range append([]string{checkout.GetHead()}, checkout.GetAncestors()...) {
		if commit != "" && !snapshot.IsCommitID(commit) {
			return fault.Invalid.Errorf("%.120q is not the id of a Git commit", commit)
		}
	}
	return nil
}

func receiveFiles(stream pushStream, upload *snapshot.Upload) error {
	for {
		req, err := stream.Recv()
		chunk := req.GetChunk()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case chunk == nil:
			return fault.Invalid.Errorf("only chunks may follow the header of a push")
		case len(chunk.GetData()) > maxChunkSize:
			return fault.TooLarge.Errorf("a chunk may hold at most 1 MiB")
		}
		if err := upload.Write(chunk.GetPath(), chunk.GetData()); err != nil {
			return err
		}
		if chunk.GetExecutable() {
			upload.MarkExecutable()
		}
	}
}

func (s services) GetRevision(ctx context.Context, req *suilv1.GetRevisionRequest) (*suilv1.GetRevisionResponse, error) {
	revision, err := s.Library.Describe(ctx, req.GetRevision())
	if err != nil {
		return nil, err
	}
	checkout, err := s.Library.Checkout(ctx, revision.GetId())
	return &suilv1.GetRevisionResponse{Revision: revision, Checkout: checkout}, err
}

func (s services) ListRevisions(ctx context.Context, req *suilv1.ListRevisionsRequest) (*suilv1.ListRevisionsResponse, error) {
	revisions, next, err := paged(req, (*suilv1.Revision).GetId, func(page store.Page[string]) ([]*suilv1.Revision, error) {
		return s.Library.List(ctx, page)
	})
	return &suilv1.ListRevisionsResponse{Revisions: revisions, NextPageToken: next}, err
}

func (s services) ListPushes(ctx context.Context, req *suilv1.ListPushesRequest) (*suilv1.ListPushesResponse, error) {
	pushes, next, err := pagedRecords(ctx, s.State, req, (*suilv1.Push).GetId, store.Reader.Pushes)
	return &suilv1.ListPushesResponse{Pushes: pushes, NextPageToken: next}, err
}
