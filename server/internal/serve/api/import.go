package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/importer"
	"suil.dev/suil/server/internal/store"
)

// Limits on an import. All of its runs stay in memory until they have been sorted by time.
const (
	maxReportSize  = 64 << 20
	maxImportSize  = 1 << 30
	maxImportItems = 200_000 // files and runs
	maxImportName  = 4096    // of a file
	maxImportText  = 256     // of a revision or a job

	// maxImportSilence is how long a client may send nothing while other imports may be waiting for it.
	maxImportSilence = time.Minute
)

func (s services) ImportReports(stream grpc.ClientStreamingServer[suilv1.ImportReportsRequest, suilv1.ImportReportsResponse]) error {
	ctx, in := stream.Context(), importBatch{memory: s.imports.Share()}
	defer in.memory.Release()
	for {
		req, err := in.receive(stream.Recv)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = in.add(ctx, req)
		}
		if err != nil {
			return err
		}
	}
	if err := in.endFile(ctx); err != nil {
		return err
	}
	added, err := ledger.Import(ctx, s.State, callerOf(ctx).GetActor(), in.runs)
	if err != nil {
		return err
	}
	for i, result := range in.origins {
		if added[i] {
			result.Added++
		} else {
			result.Known++
		}
	}
	return stream.SendAndClose(&suilv1.ImportReportsResponse{Files: in.results})
}

// importBatch collects the runs of an import, one message of the stream at a time.
type importBatch struct {
	header *suilv1.ImportHeader
	size   int
	memory *importer.Share

	file *suilv1.ImportFile // the one being received
	data []byte

	results []*suilv1.ImportResult
	runs    []importer.Run
	origins []*suilv1.ImportResult // for each run, the result of its file
}

// receive calls recv, but does not let a stalled client keep the turn.
func (in *importBatch) receive(recv func() (*suilv1.ImportReportsRequest, error)) (*suilv1.ImportReportsRequest, error) {
	if !in.memory.HasTurn() {
		return recv()
	}
	var req *suilv1.ImportReportsRequest
	done := make(chan error, 1)
	go func() { // It ends with the call.
		var err error
		req, err = recv()
		done <- err
	}()
	select {
	case err := <-done:
		return req, err
	case <-time.After(maxImportSilence):
		return nil, fault.Unavailable.Errorf("nothing of a large import arrived for %.0f seconds", maxImportSilence.Seconds())
	}
}

func (in *importBatch) add(ctx context.Context, req *suilv1.ImportReportsRequest) error {
	switch {
	case req.GetHeader() != nil && in.header == nil:
		in.header = req.GetHeader()
		return checkImportHeader(in.header)
	case req.GetFile() != nil && in.header != nil:
		if err := in.endFile(ctx); err != nil {
			return err
		}
		in.file = req.GetFile()
		if len(in.file.GetName()) > maxImportName {
			return fault.TooLarge.Errorf("a file's name is longer than %d bytes", maxImportName)
		}
		in.size += len(in.file.GetName())
	case req.GetData() != nil && in.file != nil:
		if in.size += len(req.GetData()); len(in.data) <= maxReportSize {
			if err := in.memory.Receive(ctx, len(req.GetData())); err != nil {
				return err
			}
			in.data = append(in.data, req.GetData()...)
		}
	default:
		return fault.Invalid.Errorf("an import is one header, and then for each file its start and its data")
	}
	if in.size > maxImportSize || len(in.runs)+len(in.results) > maxImportItems {
		return fault.TooLarge.Errorf("an import holds at most %d MiB and %d runs", maxImportSize>>20, maxImportItems).
			Hint("split it, oldest files first")
	}
	return nil
}

func checkImportHeader(h *suilv1.ImportHeader) error {
	switch {
	case h.GetTool() == suilv1.Tool_TOOL_SUIL || enumword.Of(h.GetTool()) == "":
		return importer.ErrTool
	case suilv1.Trigger_name[int32(h.GetTrigger())] == "":
		return fault.Invalid.Errorf("the trigger is unknown")
	}
	return nil
}

// endFile parses the current file, if there is one.
func (in *importBatch) endFile(ctx context.Context) error {
	if in.file == nil {
		return nil
	}
	result := &suilv1.ImportResult{Name: in.file.GetName()}
	runs, err := in.parse(ctx)
	if errors.Is(err, importer.ErrImportTooLarge) || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if err != nil {
		result.Refusal = strings.ToValidUTF8(fault.Text(err), "?")
	}
	for _, run := range runs {
		in.runs, in.origins = append(in.runs, run), append(in.origins, result)
	}
	in.results, in.file, in.data = append(in.results, result), nil, nil
	in.memory.EndFile()
	return nil
}

func (in *importBatch) parse(ctx context.Context) ([]importer.Run, error) {
	if len(in.data) > maxReportSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxReportSize>>20)
	}
	h := in.header
	options := importer.Options{
		Node: h.GetNode(), Revision: h.GetRevision(), Trigger: h.GetTrigger(), Noop: h.GetNoop(), Real: h.GetReal(),
		ExitCode: h.ExitCode, WrittenAt: time.Now(),
	}
	if at := in.file.GetWrittenAt(); at != nil {
		options.WrittenAt = at.AsTime()
	}
	runs, err := in.memory.Parse(ctx, h.GetTool(), in.data, options)
	for _, run := range runs {
		if err := checkImported(run.Row); err != nil {
			return nil, err
		}
	}
	return runs, err
}

func checkImported(row *suilv1.ConvergenceRun) error {
	// A run in the future would keep its machine from ever looking stale, and rows cannot be deleted.
	if row.GetFinishedAt().AsTime().After(time.Now().Add(24 * time.Hour)) {
		return fault.Errorf("a run is dated more than a day from now").Hint("check the machine's clock")
	}
	for _, text := range []string{row.GetConfigRevision(), row.GetExternalRef()} {
		if len(text) > maxImportText || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("a revision or a job is not one line of at most %d bytes", maxImportText)
		}
	}
	return nil
}

// importedReport returns the report that an imported row refers to.
func importedReport(ctx context.Context, s store.Store, sum string) (*suilv1.GetReportResponse, error) {
	report, err := store.Get(ctx, s, func(r store.Reader) (*suilv1.Report, error) { return history.ImportedReport(r, sum) })
	if errors.Is(err, store.ErrNotFound) {
		return nil, fault.NotFound.Errorf("there is no such imported report; one that changed nothing may have expired")
	}
	return &suilv1.GetReportResponse{Report: report}, err
}
