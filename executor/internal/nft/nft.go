// Package nft reads and replaces single nftables tables.
package nft

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"suil.dev/suil/executor/internal/guard"
	"suil.dev/suil/executor/internal/image"
	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

type table struct{ family, name string }

func (t table) String() string { return "table " + t.family + " " + t.name }

// Observe answers an NftTableProbe.
//
// nft prints a table in a normalized form. To compare like with like, the wanted table is loaded into
// a throwaway network namespace and listed there.
func Observe(ctx context.Context, probe *executorv1.NftTableProbe) (*executorv1.NftTableState, error) {
	if image.Active() { // The live tables are the build host's.
		_, err := tool.Find("nft")
		return &executorv1.NftTableState{Available: err == nil}, nil
	}
	t := table{probe.GetFamily(), probe.GetName()}
	live, err := t.list(ctx, "--stateless")
	if errors.Is(err, tool.ErrMissing) {
		return &executorv1.NftTableState{}, nil
	} else if err != nil {
		return nil, err
	}
	state := &executorv1.NftTableState{Available: true, Live: withoutDynamicElements(live)}
	if probe.GetScript() == "" {
		return state, nil
	}
	return state, inSandbox(probe.GetScript(), func() error {
		err := load(ctx, probe.GetScript())
		if refusal, ok := errors.AsType[*tool.ExitError](err); ok {
			state.Refusal = []byte(refusal.Error())
			return nil
		} else if err != nil {
			return err
		}
		wanted, err := t.list(ctx, "--stateless")
		state.Wanted = withoutDynamicElements(wanted)
		return err
	})
}

// Load carries out a LoadNftTable, and records how to undo it.
func Load(ctx context.Context, op *executorv1.LoadNftTable, journal *guard.Journal) error {
	t := table{op.GetFamily(), op.GetName()}
	old, err := t.list(ctx)
	if err != nil {
		return err
	}
	if err := t.replace(ctx, op.GetScript()); err != nil {
		return err
	}
	journal.Add(func(ctx context.Context) error { return t.replace(ctx, old) })
	return nil
}

// replace declares the table first, since deleting a missing one is an error.
func (t table) replace(ctx context.Context, script string) error {
	return load(ctx, fmt.Sprintf("%s\ndelete %s\n%s", t, t, script))
}

func load(ctx context.Context, script string) error {
	call := tool.Command("nft", "--file", "-")
	call.Stdin = script
	_, err := call.Output(ctx)
	return err
}

// list returns the table as a script, or "" if there is none.
func (t table) list(ctx context.Context, options ...string) (string, error) {
	listing, err := tool.Command("nft", append(options, "list", "table", t.family, t.name)...).Output(ctx)
	if !tool.Exited(err, 1) {
		return string(listing), err
	}
	tables, tablesErr := tool.Command("nft", "list", "tables").Output(ctx)
	if tablesErr == nil && !slices.Contains(strings.Split(string(tables), "\n"), t.String()) {
		return "", nil
	}
	return "", err
}

// withoutDynamicElements drops the elements of sets and maps that are filled by traffic or have a
// timeout, and the count of elements that newer versions of nft print.
func withoutDynamicElements(listing string) []byte {
	var kept []byte
	dynamic, skipping := false, false
	for line := range strings.Lines(listing) {
		text := strings.TrimSpace(line)
		switch keyword, rest, _ := strings.Cut(text, " "); {
		case skipping:
		case text == "}":
			dynamic = false
		case keyword == "timeout", keyword == "flags" && (strings.Contains(rest, "dynamic") || strings.Contains(rest, "timeout")):
			dynamic = true
		case keyword == "elements":
			skipping = dynamic
		case keyword == "size":
			line, _, _ = strings.Cut(strings.TrimSuffix(line, "\n"), "\t#")
			line += "\n"
		}
		if !skipping {
			kept = append(kept, line...)
		}
		skipping = skipping && !strings.HasSuffix(text, "}")
	}
	return kept
}
