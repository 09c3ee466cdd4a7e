package command

import (
	"context"
	"fmt"
	"os"
	"path"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

func (a *app) runsExportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export RUN DIR",
		Short: "Write a run's config, catalogues and reports as YAML",
		Long: `Write a run into a folder that is new or empty: run.yaml, and for each node
nodes/NAME/config.yaml, catalog.yaml and report.yaml. Secrets appear as digests.`,
		Example:           `suilctl runs export latest audit`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeEach(a.runNames, nil),
		RunE: a.connected(a.connect, func(ctx context.Context, args []string) error {
			return a.export(ctx, args[0], args[1])
		}),
	}
}

func (a *app) export(ctx context.Context, name, dir string) error {
	run, err := a.findRun(ctx, name)
	if err != nil {
		return err
	}
	nodes, err := a.client.ListRunNodes(ctx, run.GetId())
	if err != nil {
		return err
	}
	folder, err := newExportFolder(dir)
	if err != nil {
		return err
	}
	defer folder.root.Close()

	if err := folder.write("run.yaml", runData(run, nodes)); err != nil {
		return err
	}
	for _, node := range nodes {
		if err := a.exportNode(ctx, folder, run.GetId(), node.GetNode()); err != nil {
			return err
		}
	}
	a.show(plain.Map(plain.Entry("created", plain.List(folder.created, plain.String))),
		styled.Plain.Textf("Wrote %s to %s.", phrase.Count(len(folder.created), "file"), dir))
	return nil
}

// exportNode writes a node's config, catalogue and report. A node that was never tried has none.
func (a *app) exportNode(ctx context.Context, folder *exportFolder, runID, node string) error {
	saved, err := a.client.History.GetRunCatalog(ctx, &suilv1.GetRunCatalogRequest{RunId: runID, Node: node})
	if err != nil && status.Code(err) != codes.NotFound {
		return err
	}
	reported, err := a.client.History.GetReport(ctx, &suilv1.GetReportRequest{RunId: runID, Node: node})
	if err != nil && status.Code(err) != codes.NotFound {
		return err
	}
	for _, file := range []*suilv1.Entry{
		plain.Entry("config.yaml", plain.Message(saved.GetConfig())),
		plain.Entry("catalog.yaml", plain.Message(saved.GetCatalog())),
		plain.Entry("report.yaml", plain.Message(reported.GetReport())),
	} {
		if file.GetValue().GetKind() == nil {
			continue
		}
		if err := folder.write(path.Join("nodes", node, file.GetKey()), file.GetValue()); err != nil {
			return err
		}
	}
	return nil
}

// exportFolder writes through an os.Root, so that a node name from the server cannot lead outside it.
type exportFolder struct {
	root    *os.Root
	created []string
}

func newExportFolder(dir string) (*exportFolder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 {
		return nil, fault.Exists.Errorf("%s is not empty", dir).Hint("name a new folder")
	}
	root, err := os.OpenRoot(dir)
	return &exportFolder{root: root}, err
}

func (f *exportFolder) write(name string, data *suilv1.Value) error {
	text, err := plain.YAML(data)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err := f.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	f.created = append(f.created, name)
	return f.root.WriteFile(name, text, 0o600)
}
