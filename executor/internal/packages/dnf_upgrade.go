package packages

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// previewUpgrade uses a private cache, since a collector may not refresh the node's own.
func (d *dnf) previewUpgrade(ctx context.Context, op *executorv1.UpgradeAll) (*executorv1.TransactionState, error) {
	cache, err := os.MkdirTemp("/var/tmp", "suil-dnf-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(cache)
	options := []string{"--setopt=cachedir=" + cache}
	if d.five {
		options = append(options, "--setopt=system_cachedir="+cache)
	}
	// This also accepts the repositories' keys into the new cache, which a run that answers no would not.
	if _, err := d.ask(ctx, append(options, "makecache")...); err != nil {
		return nil, fmt.Errorf("look for upgrades: %w", err)
	}
	state, _, err := d.resolveUpgrade(ctx, op, options)
	return state, err
}

func (d *dnf) upgrade(ctx context.Context, op *executorv1.ChangePackages, out io.Writer) error {
	if err := d.run(ctx, out, "makecache", "--refresh"); err != nil {
		return err
	}
	state, args, err := d.resolveUpgrade(ctx, op.GetUpgradeAll(), nil)
	if err != nil || len(state.GetMoves()) == 0 {
		return err
	}
	if err := checkMoves(op.GetUpgradeAll(), state.GetMoves()); err != nil {
		return err
	}
	return d.run(ctx, out, args...)
}

// resolveUpgrade returns what an upgrade would do with the cache as it is, and the arguments of dnf that
// do it. As apt does, it keeps back a package that would take another's place.
func (d *dnf) resolveUpgrade(ctx context.Context, op *executorv1.UpgradeAll, options []string) (_ *executorv1.TransactionState, args []string, err error) {
	installed, err := d.installed(ctx)
	if err != nil {
		return nil, nil, err
	}
	// With best, one package that is held or excluded would fail all that depend on it, and so the whole.
	args = append(slices.Clone(options), "--setopt=obsoletes=False", "--setopt=best=False", "upgrade")
	if op.GetSecurityOnly() {
		args = append(args, "--security")
	}
	for _, pattern := range op.GetExclude() {
		args = append(args, "--exclude="+pattern)
	}
	state := new(executorv1.TransactionState)
	for {
		var moves []*executorv1.PackageMove
		err := d.locks.whenFree(ctx, io.Discard, func() error {
			table, err := d.answering("--assumeno", args...).Output(ctx)
			if moves = parseTransaction(string(table), installed); len(moves) > 0 {
				return nil // dnf fails when it is told no.
			}
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		by, removed := firstReplacement(moves)
		switch {
		case removed == "":
			state.Moves = sortMoves(besideInstalled(moves, installed))
			return state, args, nil
		case by == "" || slices.Contains(state.GetKeptBack(), by):
			return nil, nil, fmt.Errorf("the upgrade would remove %s", removed)
		}
		state.KeptBack, args = append(state.KeptBack, by), append(args, "--exclude="+by)
	}
}

// firstReplacement returns a package that the moves remove, and the one that is listed before it. An old
// kernel that makes room for a new one does not count, since the node's installonly_limit asks for that.
func firstReplacement(moves []*executorv1.PackageMove) (by, removed string) {
	for _, move := range moves {
		renewed := func(other *executorv1.PackageMove) bool {
			return other.GetName() == move.GetName() && other.GetAfter() != ""
		}
		if move.GetAfter() != "" {
			by = move.GetName()
		} else if !slices.ContainsFunc(moves, renewed) {
			return by, move.GetName()
		}
	}
	return "", ""
}

// besideInstalled gives a package that is installed beside its older versions, as a kernel is, the newest of those to start from.
func besideInstalled(moves []*executorv1.PackageMove, installed []rpm) []*executorv1.PackageMove {
	for _, move := range moves {
		if older := named(installed, move.GetName()); move.GetBefore() == "" && len(older) > 0 {
			move.Before = slices.MaxFunc(older, compareRPMs).version
		}
	}
	return moves
}
