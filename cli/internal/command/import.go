package command

import (
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"suil.dev/suil/cli/internal/client"
	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

const importTools = "puppet, ansible, salt, chef, cfengine or dsc"

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import --tool TOOL FILE...",
		Short: "Add another tool's reports to the ledger",
		Long: `Add another tool's reports to the ledger. A FILE of - is standard input. A run that
the ledger has already is not added again. A file that is cut short, or is not
that tool's, is refused and adds nothing; the others are still imported.`,
		Example: `suilctl import --tool puppet last_run_report.yaml
suilctl import --tool ansible --noop --revision 3f9c2a7 check.json
suilctl import --tool cfengine --node web1 promise_summary.log`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeFiles,
	}
	header, flags := &suilv1.ImportHeader{}, cmd.Flags()
	flags.Func("tool", "the `tool` that wrote the files: "+importTools, func(text string) error {
		if header.Tool = enumword.Parse[suilv1.Tool](text); header.GetTool() <= suilv1.Tool_TOOL_SUIL {
			return errors.New("it must be " + importTools)
		}
		return nil
	})
	flags.Func("trigger", "`what` started the runs: interval, push, event, manual or boot", func(text string) error {
		if header.Trigger = enumword.Parse[suilv1.Trigger](text); header.GetTrigger() == 0 {
			return errors.New("it must be interval, push, event, manual or boot")
		}
		return nil
	})
	addText(flags, &header.Node, "node", "the machine's `name`, in place of the report's own")
	addText(flags, &header.Revision, "revision", "the `revision` of the tool's code, in place of the report's own")
	flags.BoolVar(&header.Noop, "noop", false, "the runs were dry runs")
	flags.BoolVar(&header.Real, "real", false, "the runs were not dry runs; Ansible's output needs this or --noop")
	flags.Func("exit-code", "the `status` of puppet --detailed-exitcodes; the file may then be empty", func(text string) error {
		code, err := strconv.ParseUint(text, 10, 8)
		if header.ExitCode = new(int32(code)); err != nil {
			return errors.New("it must be a number from 0 to 255")
		}
		return nil
	})
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if header.GetTool() == suilv1.Tool_TOOL_UNSPECIFIED {
			return fault.Invalid.Errorf("--tool is required").Hint("it must be %s", importTools)
		}
		return a.importReports(ctx, header, args)
	})
	return cmd
}

func (a *app) importReports(ctx context.Context, header *suilv1.ImportHeader, files []string) error {
	var reports []client.Report
	var results []*suilv1.ImportResult
	for _, file := range files {
		if report, err := a.reportFile(file); err != nil {
			results = append(results, &suilv1.ImportResult{Name: report.About.GetName(), Refusal: fault.Text(err)})
		} else {
			reports = append(reports, report)
		}
	}
	if err := a.connect(ctx); err != nil {
		return err
	}
	sent, err := a.client.Import(ctx, header, reports)
	if err != nil {
		return err
	}
	results = append(sent, results...)
	a.show(plain.Messages(results), view.Imported(results)...)

	refused := 0
	for _, result := range results {
		if result.GetRefusal() != "" {
			refused++
			a.console.Notify(view.Refusal(result)...)
		}
	}
	if refused > 0 {
		return fault.Invalid.Errorf("%d of %s refused", refused, phrase.Count(len(results), "file"))
	}
	return nil
}

// reportFile describes a file to import. The report has its name even if there is an error.
func (a *app) reportFile(file string) (client.Report, error) {
	if file == "-" {
		open := func() (io.ReadCloser, error) { return io.NopCloser(a.console.In.File), nil }
		return client.Report{About: &suilv1.ImportFile{Name: "standard input"}, Open: open}, nil
	}
	report := client.Report{
		About: &suilv1.ImportFile{Name: strings.ToValidUTF8(file, "?")},
		Open:  func() (io.ReadCloser, error) { return os.Open(file) },
	}
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return report, errors.Unwrap(err)
	case info.IsDir():
		return report, errors.New("it is a folder")
	case info.Mode().IsRegular():
		report.About.WrittenAt = timestamppb.New(info.ModTime())
	}
	return report, nil
}
