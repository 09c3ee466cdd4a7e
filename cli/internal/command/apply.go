package command

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/proto"

	"suil.dev/suil/cli/internal/picker"
	"suil.dev/suil/cli/internal/progress"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

const targetsHelp = `Targets are names or globs, narrowed by --role, --group and --label. With none, every node is a target.`

// addScope declares the flags that plan and apply share. It returns the request that they fill in; the
// caller adds the mode and the targets.
func addScope(flags *pflag.FlagSet) *suilv1.StartRunRequest {
	request := &suilv1.StartRunRequest{Rollout: addRollout(flags)}
	addText(flags, &request.Revision, "revision", "use this stored `revision` in place of the current one")
	addNames(flags, &request.Modules, "module", "only these `modules`")
	flags.StringVar(&request.BootstrapUser, "bootstrap-user", "", "make first contact as this `user`, such as root; a password comes from SUIL_SSH_PASSWORD or the terminal")
	flags.BoolVar(&request.Image, "image", false, "the local node is an image that is being built: start nothing")
	return request
}

func addEnvironment(flags *pflag.FlagSet, request *suilv1.StartRunRequest) {
	addText(flags, &request.Environment, "environment", "only the nodes of the policy's environment with this `name`")
}

func addOverridePolicy(flags *pflag.FlagSet, reason *string) {
	addText(flags, reason, "override-policy", "go ahead whatever the policy says, for this `reason`; it needs the role admin, and is audited")
}

func addIdempotencyKey(flags *pflag.FlagSet, key *string) {
	flags.StringVar(key, "idempotency-key", "", "any `text`; repeating the command with it follows the first run instead of starting another")
}

// applyCommandFor returns the command that applies a plan, or "" if it has nothing to apply. Flags
// are those that the apply must repeat.
func applyCommandFor(plan *progress.State, flags string) string {
	if !plan.Changed || plan.Run.GetState() != suilv1.RunState_RUN_STATE_SUCCEEDED {
		return ""
	}
	return view.ApplyCommand(plan.Run) + flags
}

// suggestApply says how a plan that has found changes is applied.
func (a *app) suggestApply(plan *progress.State, flags string) {
	command := applyCommandFor(plan, flags)
	if command == "" || a.settings.JSON {
		return
	}
	if plan.Run.GetApproval() != nil {
		a.console.Print(view.NextStep("Somebody else must approve it", "suilctl approve "+phrase.ShortRun(plan.Run.GetId())))
	}
	a.console.Print(view.NextStep(view.ApplyPurpose(plan.Run), command))
}

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [TARGET...]",
		Short: "Show what an apply would change",
		Long:  "Show what an apply would change, and change nothing.\n\n" + targetsHelp,
		Example: `suilctl plan
suilctl plan 'web*' --label zone=a --module nginx
suilctl plan --markdown > comment.md`,
	}
	markdown := addMarkdown(cmd)
	targets, request, detailed := a.addTargets(cmd), addScope(cmd.Flags()), addDetailedExitCodes(cmd.Flags())
	a.addShowSensitive(cmd)
	addEnvironment(cmd.Flags(), request)
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		request.Targets = targets.selector(args)
		differs, err := a.connectAndCompare(ctx, request.GetRevision())
		if err != nil {
			return err
		}
		if differs != nil {
			a.noteMismatch(differs)
		}
		plan, err := a.run(ctx, a.starter(request), step{mode: suilv1.RunMode_RUN_MODE_PLAN, silent: *markdown})
		if err != nil {
			return err
		}
		var flags string
		if user := request.GetBootstrapUser(); user != "" {
			flags = " --bootstrap-user " + user
		}
		if *markdown {
			found := plan.Plan()
			found.NotLocal = differs != nil
			a.console.Data(found.Markdown(applyCommandFor(plan, flags)))
		} else {
			a.suggestApply(plan, flags)
		}
		return a.exitFor(plan, *detailed)
	})
	a.commentOnError(cmd, markdown, "No plan could be made")
	return cmd
}

func (a *app) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply [TARGET...]",
		Short: "Bring nodes to the state the site describes",
		Long: `Show the plan, ask, and apply it. Only that plan is applied: a node that turns out
to need a change which the plan did not show fails, and is left untouched.

With --yes there is no plan and no question. --plan applies an earlier plan,
also without a question. Without a terminal, one of the two is needed.
"--plan latest" is your own last plan. If you have none that is still to be
applied, it is the last plan of all, provided that a planner's token made it.

If the server's policy wants the change approved, the plan is left waiting and
the exit status is 1. Once it is approved, --plan applies it, once.

If only the saved context chose the server, an apply in a site folder that
differs from the server's revision is refused. Say what you mean with --context,
--revision or --plan.

` + targetsHelp,
		Example: `suilctl apply
suilctl apply --role web --waves 1,10%,100% --yes
suilctl apply --plan latest`,
	}
	targets, request, options := a.addTargets(cmd), addScope(cmd.Flags()), addApplyOptions(cmd.Flags())
	a.addShowSensitive(cmd)
	addEnvironment(cmd.Flags(), request)
	addText(cmd.Flags(), &options.plan, "plan", "apply what this earlier `plan` showed, and nothing else")
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		request.Targets = targets.selector(args)
		if err := a.canApprove(options); err != nil {
			return err
		}
		if err := a.connectToApply(ctx, cmp.Or(request.GetRevision(), options.plan)); err != nil {
			return err
		}
		return a.apply(ctx, a.starter(options.fill(request)), options)
	})
	return cmd
}

// pickAndApply lets the user pick nodes and applies to them. It runs when suilctl is given no command
// on a terminal.
func (a *app) pickAndApply(ctx context.Context, _ []string) error {
	if err := a.connectToApply(ctx, ""); err != nil {
		return err
	}
	nodes, err := a.client.ListNodes(ctx, "", nil)
	if err != nil {
		return err
	}
	if len(nodes) == 0 {
		return fault.NotFound.Errorf("the site has no nodes").Hint("add one as data/nodes/NAME.yaml")
	}
	picked, err := picker.Pick(ctx, nodes, a.console.Out.Color)
	if err != nil || len(picked) == 0 {
		return err
	}
	return a.apply(ctx, a.starter(&suilv1.StartRunRequest{Targets: &suilv1.Selector{Nodes: picked}}), &applyOptions{})
}

// starter returns a function that starts a plan or an apply from the given request.
func (a *app) starter(scope *suilv1.StartRunRequest) starter {
	return func(ctx context.Context, s step) (*suilv1.Run, error) {
		request := proto.CloneOf(scope)
		request.Mode, request.PlanId, request.IdempotencyKey = s.mode, s.planID, s.key
		response, err := a.client.Runs.StartRun(ctx, request)
		return response.GetRun(), err
	}
}

// applyOptions are the flags that apply and "runs resume" share.
type applyOptions struct {
	yes, detailed  bool
	overridePause  bool
	overridePolicy string
	plan, key      string
}

func addApplyOptions(flags *pflag.FlagSet) *applyOptions {
	o := &applyOptions{}
	flags.BoolVarP(&o.yes, "yes", "y", false, "apply without a plan or a question")
	addIdempotencyKey(flags, &o.key)
	flags.BoolVar(&o.overridePause, "override-pause", false, "apply to paused nodes too")
	flags.BoolVar(&o.detailed, "detailed-exitcodes", false, detailedUsage)
	addOverridePolicy(flags, &o.overridePolicy)
	return o
}

// fill gives a request what the options say of it, and returns it.
func (o *applyOptions) fill(request *suilv1.StartRunRequest) *suilv1.StartRunRequest {
	request.OverridePause, request.OverridePolicy, request.RequestApproval = o.overridePause, o.overridePolicy, true
	return request
}

func (o *applyOptions) approved() bool { return o.yes || o.plan != "" }

// canApprove refuses an apply that would have to ask where nobody can answer.
func (a *app) canApprove(o *applyOptions) error {
	switch {
	case o.approved():
		return nil
	case a.settings.JSON:
		return fault.Invalid.Errorf("cannot ask before applying with --json").Hint("pass --yes to apply without a question")
	case !a.console.In.Terminal:
		return fault.Invalid.Errorf("cannot ask before applying without a terminal").Hint("pass --yes to apply without a question")
	}
	return nil
}

// apply runs an apply, after a plan and a question unless it is approved already.
func (a *app) apply(ctx context.Context, start starter, o *applyOptions) error {
	next := step{mode: suilv1.RunMode_RUN_MODE_APPLY, planID: o.plan, key: o.key}
	if !o.approved() {
		plan, err := a.run(ctx, start, step{mode: suilv1.RunMode_RUN_MODE_PLAN})
		if err != nil {
			return err
		}
		// A plan with no changes is applied without a question. The apply is bound to the plan, so it can
		// change nothing, but it still runs the checks and is recorded.
		switch changes := plan.Run.GetCounts().GetChanged() > 0; {
		case !phrase.HasResult(plan.Run), !changes && plan.Run.GetState() != suilv1.RunState_RUN_STATE_SUCCEEDED:
			return a.exitFor(plan, o.detailed)
		case plan.Run.GetApproval() != nil && o.overridePolicy == "": // The question is for somebody else.
		case changes:
			if err := a.confirm(ctx, plan.Run); err != nil {
				return err
			}
		}
		a.console.Print(nil)
		next.planID, next.shown = plan.Run.GetId(), plan
	}

	applied, err := a.run(ctx, start, next)
	if err == nil && phrase.HasResult(applied.Run) {
		// The server has made a plan in its place, which needs approval. To ask for that plan's apply tells what it lacks.
		applied, err = a.run(ctx, start, step{mode: next.mode, planID: applied.Run.GetId(), shown: applied})
	}
	if err != nil {
		return err
	}
	if applied.Run.GetMode() == next.mode && canResume(applied.Run) && !a.settings.JSON {
		a.console.Print(view.NextStep("To retry the remaining nodes", "suilctl runs resume "+phrase.ShortRun(applied.Run.GetId())))
	}
	return a.exitFor(applied, o.detailed)
}

// canResume reports whether a run has left nodes that another try might converge.
func canResume(run *suilv1.Run) bool {
	counts := run.GetCounts()
	switch run.GetState() {
	case suilv1.RunState_RUN_STATE_SUCCEEDED, suilv1.RunState_RUN_STATE_REJECTED:
		return false
	case suilv1.RunState_RUN_STATE_FAILED:
		return counts.GetFailed()+counts.GetUnreachable()+counts.GetPending() > 0
	}
	return true
}

func (a *app) confirm(ctx context.Context, plan *suilv1.Run) error {
	a.console.Print(nil)
	return a.askToGoAhead(ctx, "Change "+phrase.Count(plan.GetCounts().GetChanged(), "node"), "nothing was applied")
}

// askToGoAhead asks a question, which names any server that would act. If the answer is no, its error says refused.
func (a *app) askToGoAhead(ctx context.Context, question, refused string) error {
	if a.client.Server != "" {
		question += " through " + a.client.Server
	}
	yes, err := a.console.Confirm(ctx, question+"?")
	if err == nil && !yes {
		return errors.New(refused)
	}
	return err
}
