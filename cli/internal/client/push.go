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

// Push uploads files as a revision.
func (c *Client) Push(ctx context.Context, header *suilv1.PushHeader, files fs.FS) (*suilv1.PushRevisionResponse, error) {
	// Canceling, unlike closing, tells the server that the files are not all there.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Revisions.PushRevision(ctx)
	if err != nil {
		return nil, err
	}
	err = stream.Send(&suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Header{Header: header}})
	if err == nil {
		err = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			return sendFile(stream, files, path)
		})
	}
	// EOF means that the server has answered already, and the answer says why.
	if err != nil && !errors.Is(err, io.EOF) {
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
	info, err := f.Stat()
	if err != nil {
		return err
	}
	for {
		data, err := io.ReadAll(io.LimitReader(f, chunkSize))
		if err != nil {
			return err
		}
		chunk := &suilv1.FileChunk{Path: path, Data: data, Executable: info.Mode()&0o100 != 0}
		err = stream.Send(&suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Chunk{Chunk: chunk}})
		if err != nil || len(data) < chunkSize {
			return err
		}
	}
}
