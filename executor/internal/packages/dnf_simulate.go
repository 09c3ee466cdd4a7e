package packages

import (
	"context"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func (d *dnf) preview(ctx context.Context, op *executorv1.ChangePackages) ([]*executorv1.PackageMove, error) {
	targets, err := d.targets(ctx, op)
	if len(targets) == 0 {
		return nil, err
	}
	installed, err := d.installed(ctx)
	if err != nil {
		return nil, err
	}
	var moves []*executorv1.PackageMove
	for _, args := range dnfInstalls(op, targets) {
		// dnf fails when it is told no. If it fails sooner, it prints no table.
		table, _ := d.answering("--assumeno", args...).Output(ctx)
		moves = append(moves, parseTransaction(string(table), installed)...)
	}
	return moves, nil
}

// parseTransaction reads the table that dnf prints before it asks. Under a heading such as
// "Upgrading:", a row starts with one blank, and dnf 4 wraps a long one onto lines with more.
func parseTransaction(table string, installed []rpm) (moves []*executorv1.PackageMove) {
	heading := ""
	for row := range strings.Lines(strings.ReplaceAll(table, "\n  ", " ")) {
		words := strings.Fields(row)
		if !strings.HasPrefix(row, " ") {
			heading, _, _ = strings.Cut(strings.ReplaceAll(row, ":", " "), " ")
			continue
		}
		if len(words) < 3 {
			continue
		}
		move := &executorv1.PackageMove{Name: words[0], After: strings.TrimPrefix(words[2], "0:")}
		switch heading {
		case "Installing":
		case "Upgrading", "Downgrading":
			for _, r := range named(installed, words[0]+"."+words[1]) {
				move.Before = r.version
			}
		case "Removing":
			move.Before, move.After = move.GetAfter(), ""
		default:
			continue
		}
		moves = append(append(moves, move), replaced(move.GetName(), words, installed)...)
	}
	return moves
}

// replaced returns the other packages that a row names after "replacing".
func replaced(by string, words []string, installed []rpm) (moves []*executorv1.PackageMove) {
	for i, word := range words[:len(words)-1] {
		if word != "replacing" {
			continue
		}
		for _, r := range named(installed, words[i+1]) {
			if r.name != by {
				moves = append(moves, &executorv1.PackageMove{Name: r.name, Before: r.version})
			}
		}
	}
	return moves
}
