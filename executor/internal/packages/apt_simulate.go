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
	return a.simulateAll(ctx, op)
}

// simulateAll returns what each of op's transactions would do to the node as it is now.
func (a *apt) simulateAll(ctx context.Context, op *executorv1.ChangePackages) (all []*executorv1.PackageMove, _ error) {
	transactions, err := a.arguments(ctx, op)
	if len(transactions) == 0 {
		return nil, err
	}
	for _, args := range transactions {
		// What an earlier one has brought gets no recommended packages from this one.
		args = slices.DeleteFunc(args, func(arg string) bool {
			key, _, _ := strings.Cut(arg, "=")
			return slices.ContainsFunc(all, func(move *executorv1.PackageMove) bool { return move.GetName() == key })
		})
		moves, err := a.simulate(ctx, append([]string{"--allow-change-held-packages"}, args...))
		if err != nil {
			return nil, err
		}
		all = append(all, moves...)
	}
	return all, nil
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
