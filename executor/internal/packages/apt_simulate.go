package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func (a *apt) preview(ctx context.Context, op *executorv1.ChangePackages) ([]*executorv1.PackageMove, error) {
	err := a.load()
	if a.index = readOnlyCache(); err == nil && len(names(op, upgrades)) > 0 {
		a.index, err = a.currentIndex(ctx)
	}
	if err != nil {
		return nil, err
	}
	args, err := a.arguments(ctx, op)
	if len(args) == 0 {
		return nil, err
	}
	return a.simulate(ctx, append([]string{"--allow-change-held-packages"}, args...))
}

// simulate returns what `apt-get install` would do.
func (a *apt) simulate(ctx context.Context, args []string) ([]*executorv1.PackageMove, error) {
	moves, _, err := a.simulation(ctx, installArgs(args))
	return moves, err
}

// simulation returns what apt-get would do with those arguments, and all that it printed.
func (a *apt) simulation(ctx context.Context, args []string) (moves []*executorv1.PackageMove, _ string, _ error) {
	text, err := aptCall("apt-get", slices.Concat(a.index, readOnlyCache(), []string{"--simulate"}, args)...).Output(ctx)
	if err != nil {
		return nil, "", withUnmet(err, string(text))
	}
	// The lines are "Inst name [old] (new origin)", where old may be missing, and "Remv name [old]".
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		if len(words) < 2 || !slices.Contains([]string{"Inst", "Remv", "Purg"}, words[0]) {
			continue
		}
		move := &executorv1.PackageMove{Name: a.db.key(words[1])}
		if found := a.db.packages[move.GetName()]; found.present() {
			move.Before = found.version
		}
		if _, rest, ok := strings.Cut(line, " ("); ok && words[0] == "Inst" {
			move.After, _, _ = strings.Cut(rest, " ")
		}
		moves = append(moves, move)
	}
	return moves, string(text), nil
}

func removals(moves []*executorv1.PackageMove) (removed []string) {
	for _, move := range moves {
		if move.GetAfter() == "" {
			removed = append(removed, move.GetName())
		}
	}
	return removed
}

// withUnmet adds apt's list of unmet dependencies, which it prints apart from its errors.
func withUnmet(err error, stdout string) error {
	if _, unmet, ok := strings.Cut(stdout, "unmet dependencies:"); ok {
		return fmt.Errorf("%w%s", err, strings.TrimRight(unmet, "\n"))
	}
	return err
}
