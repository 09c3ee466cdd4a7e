package client

import (
	"context"
	"errors"
	"io"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// ListRows returns the ledger's newest rows, of one node or one job if either is set.
func (c *Client) ListRows(ctx context.Context, node, job string, limit int) ([]*suilv1.ConvergenceRun, error) {
	return pages(limit, func(size int32, token string) ([]*suilv1.ConvergenceRun, string, error) {
		r, err := c.Ledger.ListRows(ctx, &suilv1.ListRowsRequest{Node: node, Job: job, PageSize: size, PageToken: token})
		return r.GetRows(), r.GetNextPageToken(), err
	})
}

// ListMachines returns every machine that matches the request.
func (c *Client) ListMachines(ctx context.Context, req *suilv1.ListMachinesRequest) ([]*suilv1.Machine, error) {
	req = proto.CloneOf(req)
	return pages(0, func(size int32, token string) ([]*suilv1.Machine, string, error) {
		req.PageSize, req.PageToken = size, token
		r, err := c.Ledger.ListMachines(ctx, req)
		return r.GetMachines(), r.GetNextPageToken(), err
	})
}

// ListPackages returns all of a node's installed packages.
func (c *Client) ListPackages(ctx context.Context, node string) ([]*suilv1.InstalledPackage, error) {
	return pages(0, func(size int32, token string) ([]*suilv1.InstalledPackage, string, error) {
		r, err := c.Ledger.ListPackages(ctx, &suilv1.ListPackagesRequest{Node: node, PageSize: size, PageToken: token})
		return r.GetPackages(), r.GetNextPageToken(), err
	})
}

// ListDrift returns the newest drift.
func (c *Client) ListDrift(ctx context.Context, req *suilv1.ListDriftRequest, limit int) ([]*suilv1.Drift, error) {
	req = proto.CloneOf(req)
	return pages(limit, func(size int32, token string) ([]*suilv1.Drift, string, error) {
		req.PageSize, req.PageToken = size, token
		r, err := c.Ledger.ListDrift(ctx, req)
		return r.GetDrift(), r.GetNextPageToken(), err
	})
}

// ListResourceHistory returns the newest runs that changed a resource.
func (c *Client) ListResourceHistory(ctx context.Context, req *suilv1.ListResourceHistoryRequest, limit int) ([]*suilv1.RunChanges, error) {
	req = proto.CloneOf(req)
	return pages(limit, func(size int32, token string) ([]*suilv1.RunChanges, string, error) {
		req.PageSize, req.PageToken = size, token
		r, err := c.Ledger.ListResourceHistory(ctx, req)
		return r.GetHistory(), r.GetNextPageToken(), err
	})
}

// Report is a report file that another tool wrote, such as Puppet.
type Report struct {
	About *suilv1.ImportFile
	Open  func() (io.ReadCloser, error)
}

// Import uploads reports, and returns the result for each. If one cannot be read to its end, none is
// imported.
func (c *Client) Import(ctx context.Context, header *suilv1.ImportHeader, reports []Report) ([]*suilv1.ImportResult, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	stream, err := c.Imports.ImportReports(ctx)
	if err != nil {
		return nil, err
	}
	err = stream.Send(&suilv1.ImportReportsRequest{Part: &suilv1.ImportReportsRequest_Header{Header: header}})
	for _, report := range reports {
		if err == nil {
			err = report.send(stream.Send)
		}
	}
	// EOF means that the server has answered already, and the answer says why.
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	response, err := stream.CloseAndRecv()
	return response.GetFiles(), err
}

func (r Report) send(send func(*suilv1.ImportReportsRequest) error) error {
	const chunkSize = 1 << 20
	file, err := r.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	err = send(&suilv1.ImportReportsRequest{Part: &suilv1.ImportReportsRequest_File{File: r.About}})
	for err == nil {
		var data []byte
		if data, err = io.ReadAll(io.LimitReader(file, chunkSize)); err != nil || len(data) == 0 {
			break
		}
		err = send(&suilv1.ImportReportsRequest{Part: &suilv1.ImportReportsRequest_Data{Data: data}})
	}
	return err
}
