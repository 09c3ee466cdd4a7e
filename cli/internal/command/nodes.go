package command

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"suil.dev/suil/cli/internal/client"
	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

func (a *app) nodesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "nodes [TARGET...]",
		Short: "List the site's nodes",
		Long:  "List the site's nodes.\n\n" + targetsHelp,
		Example: `suilctl nodes
suilctl nodes --role web --json`,
	}
	targets, revision := a.addTargets(cmd), addRevision(cmd.Flags())
	return listOf(view.Nodes(), "No nodes.", func(ctx context.Context, args []string) ([]*suilv1.Node, error) {
		return a.client.ListNodes(ctx, *revision, targets.selector(args))
	}).attach(a, a.atRevision(revision), cmd)
}

func (a *app) factsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "facts [TARGET...]",
		Short: "Collect and show what nodes say about themselves",
		Long:  "Log in to nodes, and store and show what they say about themselves.\n\n" + targetsHelp,
		Example: `suilctl facts web1
suilctl facts --cached --json | jq '.[].facts.os.version'`,
	}
	targets := a.addTargets(cmd)
	cached := cmd.Flags().Bool("cached", false, "show the last known facts, and touch no node")
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := a.connectAt(ctx, ""); err != nil {
			return err
		}
		fetch := a.collectFacts
		if *cached {
			fetch = a.cachedFacts
		}
		answers, err := fetch(ctx, targets.selector(args))
		if err != nil {
			return err
		}
		return a.showFacts(answers)
	})
	return cmd
}

func (a *app) collectFacts(ctx context.Context, targets *suilv1.Selector) ([]*suilv1.CollectFactsResponse, error) {
	answers, err := client.Drain(a.client.Nodes.CollectFacts(ctx, &suilv1.CollectFactsRequest{Targets: targets}))
	slices.SortFunc(answers, func(x, y *suilv1.CollectFactsResponse) int { return strings.Compare(x.GetNode(), y.GetNode()) })
	return answers, err
}

func (a *app) cachedFacts(ctx context.Context, targets *suilv1.Selector) ([]*suilv1.CollectFactsResponse, error) {
	nodes, err := a.client.ListNodes(ctx, "", targets)
	if err != nil {
		return nil, err
	}
	answers := make([]*suilv1.CollectFactsResponse, len(nodes))
	for i, node := range nodes {
		response, err := a.client.Nodes.GetFacts(ctx, &suilv1.GetFactsRequest{Node: node.GetName()})
		if err != nil && status.Code(err) != codes.NotFound {
			return nil, err
		}
		answers[i] = &suilv1.CollectFactsResponse{Node: node.GetName(), Result: &suilv1.CollectFactsResponse_Facts{Facts: response.GetFacts()}}
	}
	return answers, nil
}

func (a *app) showFacts(answers []*suilv1.CollectFactsResponse) error {
	var lines []styled.Line
	for _, answer := range answers {
		switch {
		case answer.GetSkipped() != "":
			lines = append(lines, styled.Plain.Textf("%s: skipped: %s", answer.GetNode(), answer.GetSkipped()))
		case answer.GetFailure() == nil:
			lines = append(lines, view.Facts(answer.GetNode(), answer.GetFacts())...)
		}
	}
	a.show(plain.List(answers, func(answer *suilv1.CollectFactsResponse) *suilv1.Value {
		return plain.Map(
			plain.Entry("node", plain.String(answer.GetNode())),
			plain.Entry("facts", plain.Message(answer.GetFacts())),
			plain.Entry("failure", plain.Message(answer.GetFailure())),
			plain.Entry("skipped", plain.String(answer.GetSkipped())))
	}), lines...)
	return checkAnswers(a, answers, "no facts from")
}

// nodeAnswer is what facts and inspect get for each node.
type nodeAnswer interface {
	GetNode() string
	GetFailure() *suilv1.Failure
	GetSkipped() string
}

// checkAnswers shows the failures among the answers. Its error starts with lacking if there
// are any. It also fails if every node was skipped.
func checkAnswers[A nodeAnswer](a *app, answers []A, lacking string) error {
	var failures view.Grouping
	failed, skipped := 0, 0
	for _, answer := range answers {
		if answer.GetFailure() != nil {
			failed++
			failures.SetFailure(answer.GetNode(), answer.GetFailure())
		} else if answer.GetSkipped() != "" {
			skipped++
		}
	}
	switch {
	case failed > 0:
		a.console.Notify(failures.Lines(a.width())...)
		return fault.Unavailable.Errorf("%s %d of %s", lacking, failed, phrase.Count(len(answers), "node"))
	case skipped > 0 && skipped == len(answers):
		return fault.Precondition.Errorf("every node was skipped")
	}
	return nil
}
