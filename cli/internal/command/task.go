package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/proto"

	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// maxSecretParam is the size of the largest file that --secret-param reads.
const maxSecretParam = 64 << 10

func (a *app) taskCommand() *cobra.Command {
	return group("task", "List the modules' tasks, and run one", a.taskListCommand(), a.taskPlanCommand(), a.taskRunCommand())
}

func (a *app) taskListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the tasks that the site can run",
		Long:  "List the tasks that the site can run, with their params. An optional param is in brackets.",
		Example: `suilctl task list
suilctl task list --json`,
		Args: cobra.NoArgs,
	}
	revision := addRevision(cmd.Flags())
	return listOf(view.Tasks(), "No tasks.", func(ctx context.Context, _ []string) ([]*suilv1.Task, error) {
		return a.client.ListTasks(ctx, *revision)
	}).attach(a, a.atRevision(revision), cmd)
}

const taskTargetsHelp = `Targets are names or globs, narrowed by --role, --group and --label. With none, every
node that has the task's module is a target. A built-in task runs on any node.`

func (a *app) taskPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan TASK [TARGET...]",
		Short:   "Show what a task would change",
		Long:    "Show what a task would change, and change nothing.\n\n" + taskTargetsHelp,
		Example: `suilctl task plan packages.upgrade --role web --param security_only=true`,
		Args:    cobra.MinimumNArgs(1),
	}
	flags, detailed := a.addTaskFlags(cmd), addDetailedExitCodes(cmd.Flags())
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		request, err := flags.request(ctx, a, args)
		if err != nil {
			return err
		}
		if err := a.connectAt(ctx, request.GetRun().GetRevision()); err != nil {
			return err
		}
		plan, err := a.run(ctx, a.taskStarter(request), step{mode: suilv1.RunMode_RUN_MODE_PLAN})
		if err != nil {
			return err
		}
		a.suggestApply(plan, "")
		return a.exitFor(plan, *detailed)
	})
	return cmd
}

func (a *app) taskRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run TASK [TARGET...]",
		Short: "Apply a task once",
		Long: `Show a task's plan, ask, and apply it once, as apply does for the site. It does
not change what the nodes are held at.

With --yes there is no plan and no question. --plan applies an earlier plan of
the task, with that plan's params, and can do so only once.

` + taskTargetsHelp,
		Example: `suilctl task run app.migrate --role web --one --param version=42
suilctl task run services.restart --role web --param unit=nginx --waves 1 --yes`,
		Args: cobra.MinimumNArgs(1),
	}
	flags, options := a.addTaskFlags(cmd), addApplyOptions(cmd.Flags())
	addText(cmd.Flags(), &options.plan, "plan", "apply what this earlier `plan` showed, and nothing else")
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := a.canApprove(options); err != nil {
			return err
		}
		request, err := flags.request(ctx, a, args)
		if err != nil {
			return err
		}
		options.fill(request.GetRun())
		if err := a.connectToApply(ctx, cmp.Or(request.GetRun().GetRevision(), options.plan)); err != nil {
			return err
		}
		return a.apply(ctx, a.taskStarter(request), options)
	})
	return cmd
}

// taskFlags are those that planning and running a task share.
type taskFlags struct {
	targets *targetFlags
	scope   *suilv1.StartRunRequest
	call    *suilv1.TaskCall
}

func (a *app) addTaskFlags(cmd *cobra.Command) taskFlags {
	f := taskFlags{targets: a.addTargets(cmd), scope: addScope(cmd.Flags()), call: &suilv1.TaskCall{}}
	hideSiteFlags(cmd.Flags())
	addEnvironment(cmd.Flags(), f.scope)
	a.addShowSensitive(cmd)
	cmd.Flags().BoolVar(&f.call.One, "one", false, "run it only on the first target that answers")
	// An error of a flag quotes the flag's text, so a param is checked later.
	add := func(secret bool) func(string) error {
		return func(text string) error {
			f.call.Params = append(f.call.Params, &suilv1.Param{Name: text, Secret: secret})
			return nil
		}
	}
	cmd.Flags().Func("param", "a param of the task, as `key=value`; repeat a key to make a list", add(false))
	cmd.Flags().Func("secret-param", "a param that is never shown, as `key=file`, or key=- for standard input; a key alone asks for it", add(true))
	cmd.ValidArgsFunction = a.complete(func(ctx context.Context, args []string) ([]string, error) {
		if len(args) > 0 {
			return a.nodeNames(ctx, args)
		}
		tasks, err := a.client.ListTasks(ctx, "")
		return each(tasks, (*suilv1.Task).GetName), err
	})
	return f
}

// hideSiteFlags hides those of apply's flags that the server refuses for anything but the site.
func hideSiteFlags(flags *pflag.FlagSet) {
	for _, name := range []string{"module", "prune"} {
		flags.Lookup(name).Hidden = true
	}
}

// request returns the request that the flags and arguments make. It reads the secret params.
func (f taskFlags) request(ctx context.Context, a *app, args []string) (*suilv1.StartTaskRequest, error) {
	for i, p := range f.call.GetParams() {
		name, value, given := strings.Cut(p.GetName(), "=")
		if name == "" || !given && !p.GetSecret() {
			return nil, fault.Invalid.Errorf("param %d is not written as key=value", i+1)
		}
		if p.GetSecret() {
			var err error
			if value, err = a.readSecretParam(ctx, name, value); err != nil {
				return nil, fmt.Errorf("--secret-param %s: %w", name, err)
			}
		}
		if p.Name, p.Value = name, value; !utf8.ValidString(name + value) {
			return nil, fault.Invalid.Errorf("the param %q is not UTF-8 text", name)
		}
	}
	f.call.Name, f.scope.Targets = args[0], f.targets.selector(args[1:])
	return &suilv1.StartTaskRequest{Run: f.scope, Task: f.call}, nil
}

// readSecretParam returns the text of a file without its last newline, or asks if no file is named.
func (a *app) readSecretParam(ctx context.Context, name, file string) (string, error) {
	var data []byte
	var err error
	switch file {
	case "":
		data, err = a.console.Secret(ctx, "Value of "+name)
	case "-":
		data, err = a.console.ReadAll(ctx, maxSecretParam)
	default:
		data, err = readSmallFile(file)
	}
	return strings.TrimSuffix(strings.TrimSuffix(string(data), "\n"), "\r"), err
}

// readSmallFile does not name the file in its errors: the user may have typed the secret in its place.
func readSmallFile(name string) (data []byte, _ error) {
	f, err := os.Open(name)
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxSecretParam+1))
	}
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fault.Errorf("%w", pathErr.Err).Hint("after the = comes the name of a file that holds the value")
	}
	if len(data) > maxSecretParam {
		return nil, fault.TooLarge.Errorf("the file is larger than %d KiB", maxSecretParam>>10)
	}
	return data, err
}

func (a *app) taskStarter(whole *suilv1.StartTaskRequest) starter {
	return func(ctx context.Context, s step) (*suilv1.Run, error) {
		request := proto.CloneOf(whole)
		request.Run.Mode, request.Run.PlanId, request.Run.IdempotencyKey = s.mode, s.planID, s.key
		return a.client.StartTask(ctx, request.GetRun(), request.GetTask())
	}
}
