package client

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

const chunkSize = 512 << 10

type pushStream = grpc.ClientStreamingClient[suilv1.PushRevisionRequest, suilv1.PushRevisionResponse]

// errRefused means that the server has stopped listening, and its answer says why.
var errRefused = errors.New("the push was refused")

// Push uploads files as a revision.
func (c *Client) Push(ctx context.Context, header *suilv1.PushHeader, files fs.FS) (*suilv1.PushRevisionResponse, error) {
	// Canceling, unlike closing, tells the server that the files are not all there.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Revisions.PushRevision(ctx)
	if err != nil {
		return nil, err
	}
	err = send(stream, &suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Header{Header: header}})
	if err == nil {
		err = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			return sendFile(stream, files, path)
		})
	}
	if err != nil && !errors.Is(err, errRefused) {
		return nil, err
	}
	return stream.CloseAndRecv()
}

// sendFile sends at least one chunk, so that an empty file exists too.
func sendFile(stream pushStream, files fs.FS, path string) error {
	f, err := files.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	for {
		data, err := io.ReadAll(io.LimitReader(f, chunkSize))
		if err != nil {
			return err
		}
		chunk := &suilv1.FileChunk{Path: path, Data: data}
		err = send(stream, &suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Chunk{Chunk: chunk}})
		if err != nil || len(data) < chunkSize {
			return err
		}
	}
}

func send(stream pushStream, request *suilv1.PushRevisionRequest) error {
	err := stream.Send(request)
	if errors.Is(err, io.EOF) {
		return errRefused
	}
	return err
}
