package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/importer"
	"suil.dev/suil/server/internal/store"
)

// Limits on an import, all of which is in memory until it has been put in order.
const (
	maxReportSize  = 64 << 20
	maxImportSize  = 1 << 30
	maxImportItems = 200_000 // files and runs
	maxImportText  = 256     // of a revision or a job
)

type importService struct {
	suilv1.UnimplementedImportServiceServer
	*Backend
}

func (s importService) ImportReports(stream grpc.ClientStreamingServer[suilv1.ImportReportsRequest, suilv1.ImportReportsResponse]) error {
	var in intake
	for {
		req, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = in.take(req)
		}
		if err != nil {
			return err
		}
	}
	in.endFile()
	ctx := stream.Context()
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

// intake gathers the runs of an import.
type intake struct {
	header *suilv1.ImportHeader
	size   int

	file *suilv1.ImportFile // in hand
	data []byte

	results []*suilv1.ImportResult
	runs    []importer.Run
	origins []*suilv1.ImportResult // of each run
}

func (in *intake) take(req *suilv1.ImportReportsRequest) error {
	switch {
	case req.GetHeader() != nil && in.header == nil:
		in.header = req.GetHeader()
		return checkImportHeader(in.header)
	case req.GetFile() != nil && in.header != nil:
		in.endFile()
		in.file = req.GetFile()
		in.size += len(in.file.GetName())
	case req.GetData() != nil && in.file != nil:
		if in.size += len(req.GetData()); len(in.data) <= maxReportSize {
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
	case h.GetTool() <= suilv1.Tool_TOOL_SUIL || suilv1.Tool_name[int32(h.GetTool())] == "":
		return fault.Invalid.Errorf("the tool must be puppet, ansible, salt, chef, cfengine or dsc")
	case suilv1.Trigger_name[int32(h.GetTrigger())] == "":
		return fault.Invalid.Errorf("the trigger is unknown")
	}
	return nil
}

// endFile reads the file in hand, if there is one.
func (in *intake) endFile() {
	if in.file == nil {
		return
	}
	result := &suilv1.ImportResult{Name: in.file.GetName()}
	runs, err := in.parse()
	if err != nil {
		result.Refusal = strings.ToValidUTF8(err.Error(), "?")
	}
	for _, run := range runs {
		in.runs, in.origins = append(in.runs, run), append(in.origins, result)
	}
	in.results, in.file, in.data = append(in.results, result), nil, nil
}

func (in *intake) parse() ([]importer.Run, error) {
	if len(in.data) > maxReportSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxReportSize>>20)
	}
	h := in.header
	options := importer.Options{
		Node: h.GetNode(), Revision: h.GetRevision(), Trigger: h.GetTrigger(), Noop: h.GetNoop(), ExitCode: h.ExitCode, WrittenAt: time.Now(),
	}
	if at := in.file.GetWrittenAt(); at != nil {
		options.WrittenAt = at.AsTime()
	}
	runs, err := importer.Parse(h.GetTool(), in.data, options)
	for _, run := range runs {
		if err := checkImported(run.Row); err != nil {
			return nil, err
		}
	}
	return runs, err
}

func checkImported(row *suilv1.ConvergenceRun) error {
	// One such run would hide its machine's silence, and could never be taken back.
	if row.GetFinishedAt().AsTime().After(time.Now().Add(24 * time.Hour)) {
		return errors.New("a run is dated more than a day from now: check the machine's clock")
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
