package command

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/progress"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// This file has what exec and fetch share.

const adHocHelp = `Targets are names or globs, narrowed by --role, --group and --label. For every node, say
--all. Paused nodes are skipped. The nodes go in one wave, and a failure stops no
other, unless --waves, --max-at-once or --max-failures says otherwise: the site's
own stages, waves and limits do not count. It needs the role admin, and works
while the site's modules are broken.`

// adHocFlags say which nodes a command or a fetch is for, and at what pace.
type adHocFlags struct {
	targets *targetFlags
	scope   *suilv1.StartRunRequest
	all     *bool
}

func (a *app) addAdHocFlags(cmd *cobra.Command) adHocFlags {
	flags := cmd.Flags()
	f := adHocFlags{targets: a.addTargets(cmd), scope: addScope(flags), all: addAll(cmd, "every node is a target")}
	hideSiteFlags(flags)
	flags.BoolVar(&f.scope.OverridePause, "override-pause", false, "include paused nodes")
	addIdempotencyKey(flags, &f.scope.IdempotencyKey)
	return f
}

// request returns the request that the flags and the names of nodes make.
func (f adHocFlags) request(nodes []string) (*suilv1.StartRunRequest, error) {
	f.scope.Mode, f.scope.Targets = suilv1.RunMode_RUN_MODE_APPLY, f.targets.selector(nodes)
	return f.scope, checkAll(f.scope.GetTargets(), *f.all)
}

func isAdHoc(run *suilv1.Run) bool { return run.GetCommand() != nil || run.GetFetch() != nil }

// followAdHoc starts a command or a fetch, shows its progress, and returns it once it has ended.
func (a *app) followAdHoc(ctx context.Context, start starter, key string) (*suilv1.Run, error) {
	state, err := a.run(ctx, start, step{mode: suilv1.RunMode_RUN_MODE_APPLY, key: key, progressOnly: true})
	if err != nil {
		return nil, err
	}
	if !a.settings.JSON {
		a.console.Notify(view.Problems(state.Run.GetProblems())...)
	}
	if state.Run.GetState() == suilv1.RunState_RUN_STATE_REJECTED {
		return nil, errors.New(state.Run.GetMessage())
	}
	return state.Run, nil
}

// watchProgress follows a run to its end, and prints no result. Only a terminal shows its progress.
func (a *app) watchProgress(ctx context.Context, request *suilv1.WatchRunRequest) (*progress.State, error) {
	w := &progressOnly{Display: progress.Start(a.console, progress.Options{JSON: a.settings.JSON}), live: a.console.Out.Live && !a.settings.JSON}
	err := a.client.Watch(ctx, request, w)
	state := w.Stop()
	state.Run = w.ended
	return state, err
}

// progressOnly keeps the end of a run from a display, which therefore prints no summary.
type progressOnly struct {
	*progress.Display
	live  bool
	ended *suilv1.Run
}

func (w *progressOnly) Event(e *suilv1.Event) {
	if finished := e.GetRunFinished(); finished != nil {
		w.ended = finished.GetRun()
	} else if w.live {
		w.Display.Event(e)
	}
}

// exitForAdHoc returns the error that gives exec or fetch its exit status.
func (a *app) exitForAdHoc(run *suilv1.Run) error {
	return a.exitFor(&progress.State{Run: run}, false)
}
