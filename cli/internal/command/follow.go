package command

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"suil.dev/suil/cli/internal/progress"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

// starter starts a plan or an apply of one set of nodes.
type starter func(context.Context, step) (*suilv1.Run, error)

// step holds what differs between a plan and the apply that follows it.
type step struct {
	mode   suilv1.RunMode
	planID string          // the plan that an apply is bound to
	shown  *progress.State // that plan, if the user has just read it
	key    string          // the idempotency key
	// progressOnly says that the caller shows the run's results itself.
	progressOnly bool
	// silent says that the caller shows all of the run itself, once it has ended.
	silent bool
}

// run starts a run and shows it to its end. When ctx ends it cancels the run
// and goes on watching, so that the user sees what had been done by then.
func (a *app) run(ctx context.Context, start starter, s step) (*progress.State, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := a.canShowSensitive(ctx); err != nil {
		return nil, err
	}
	// Even the call that starts the run ignores ctx. If it were cancelled half-way, the run might start
	// without our learning its id.
	watching, detach := context.WithCancelCause(context.WithoutCancel(ctx))
	defer detach(nil)
	a.signals.running.Store(true)
	run, err := start(watching, s)
	if err != nil {
		return nil, err
	}
	if run.GetReplayed() {
		a.console.Notify(view.Note(fmt.Sprintf("the idempotency key was used before, so nothing new is started: this is a replay of run %s", phrase.ShortRun(run.GetId())))...)
	}

	defer context.AfterFunc(ctx, func() {
		// A run on a suild outlives a client that is killed or loses its terminal.
		if a.client.Server != "" && !errors.Is(context.Cause(ctx), errInterrupted) {
			detach(context.Cause(ctx))
			return
		}
		a.console.Notify(view.Note("canceling: the running operations will finish; Ctrl-C again stops waiting, and nodes may then undo this run's changes")...)
		if _, err := a.client.Runs.CancelRun(watching, &suilv1.CancelRunRequest{RunId: run.GetId()}); err != nil {
			detach(fmt.Errorf("the run was not canceled: %w", err))
		}
	})()
	return a.watch(watching, run.GetId(), s)
}

// watch shows a run to its end.
func (a *app) watch(ctx context.Context, runID string, s step) (state *progress.State, err error) {
	request := &suilv1.WatchRunRequest{RunId: runID, ShowSensitive: a.showSensitive}
	if s.progressOnly {
		state, err = a.watchProgress(ctx, request)
	} else {
		display := progress.Start(a.console, progress.Options{JSON: a.settings.JSON, Plan: s.shown, Silent: s.silent})
		err = a.client.Watch(ctx, request, display)
		state = display.Stop()
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil && a.client.Server != "" {
		err = fault.Errorf("%w", err).
			Hint("the run may still be going: \"suilctl runs watch %s\" follows it", phrase.ShortRun(runID))
	}
	return state, err
}

const detailedUsage = "exit with 0 for no changes, 2 for changes, 4 if a node failed, 6 for both"

func addDetailedExitCodes(flags *pflag.FlagSet) *bool {
	return flags.Bool("detailed-exitcodes", false, detailedUsage)
}

// exitFor returns the error that gives the command its exit status after a run.
func (a *app) exitFor(s *progress.State, detailed bool) error {
	status := exitOK
	switch s.Run.GetState() {
	case suilv1.RunState_RUN_STATE_REJECTED:
		return errors.New(s.Run.GetMessage())
	case suilv1.RunState_RUN_STATE_SUCCEEDED:
	default:
		counts := s.Run.GetCounts()
		if counts.GetSkipped() > 0 && counts.GetFailed()+counts.GetUnreachable()+counts.GetPending() == 0 {
			return errors.New(s.Run.GetMessage()) // No node failed, but the run did not do what it was asked.
		}
		status = exitNodeFailed
		// Standard output has the details, but may be going to a file.
		if !a.console.Out.Terminal {
			a.console.Notify(view.Error(fmt.Sprintf("run %s %s", phrase.ShortRun(s.Run.GetId()), view.Words(s.Run.GetState())), "")...)
		}
	}
	switch {
	case !detailed:
		status = min(status, exitFailure)
	case s.Changed:
		status += exitChanges
	}
	return exitError{status}
}
