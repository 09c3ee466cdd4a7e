package packages

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/linux"
)

func (a *apt) previewUpgrade(ctx context.Context, op *executorv1.UpgradeAll) (*executorv1.TransactionState, error) {
	if err := a.usePrivateIndex(ctx); err != nil {
		return nil, fmt.Errorf("look for upgrades: %w", err)
	}
	state, _, err := a.resolveUpgrade(ctx, op)
	return state, err
}

func (a *apt) upgrade(ctx context.Context, op *executorv1.ChangePackages, out io.Writer) error {
	path, err := suppressStarts(ctx, nil)
	defer os.RemoveAll(shimDir)
	if err != nil {
		return err
	}
	if _, err := a.finishInterrupted(ctx, op, path, out); err != nil {
		return err
	}
	if err := a.refreshIndex(ctx, out); err != nil {
		return err
	}
	state, args, err := a.resolveUpgrade(ctx, op.GetUpgradeAll())
	if err != nil || len(state.GetMoves()) == 0 {
		return err
	}
	if err := checkMoves(op.GetUpgradeAll(), state.GetMoves()); err != nil {
		return err
	}
	err = a.locks.stream(ctx, aptCall("apt-get", append([]string{"-o", "DPkg::Path=" + path}, args...)...), out)

	// apt can take a package that is named, as security updates are, for one that was asked for by hand.
	var automatic []string
	for _, move := range state.GetMoves() {
		if op.GetUpgradeAll().GetSecurityOnly() && a.db.packages[move.GetName()].automatic {
			automatic = append(automatic, move.GetName())
		}
	}
	if len(automatic) == 0 {
		return err
	}
	return errors.Join(err, a.locks.stream(ctx, aptCall("apt-mark", append([]string{"auto", "--"}, automatic...)...), out))
}

// resolveUpgrade returns what an upgrade would do with the index as it is, and the arguments of apt-get that do it.
func (a *apt) resolveUpgrade(ctx context.Context, op *executorv1.UpgradeAll) (_ *executorv1.TransactionState, args []string, err error) {
	if a.db, err = readDpkg(); err != nil {
		return nil, nil, err
	}
	options, err := a.exclude(op.GetExclude())
	if err != nil {
		return nil, nil, err
	}
	options = append(options, "--no-remove")
	// A new kernel is a new package, which plain `upgrade` would keep back.
	args = changeArgs("upgrade", append(options, "--with-new-pkgs"))
	moves, text, err := a.simulation(ctx, args)
	if err != nil {
		return nil, nil, err
	}
	state := &executorv1.TransactionState{Moves: moves, KeptBack: keptBack(text), Unfinished: a.unfinished()}
	if op.GetSecurityOnly() {
		if args, err = a.narrowToSecurity(ctx, state, text, options); err != nil {
			return nil, nil, err
		}
	}
	sortMoves(state.GetMoves())
	return state, args, nil
}

// exclude returns the options that keep apt from choosing any version of the packages that match.
// A hold would do too, but a crash would leave it behind.
func (a *apt) exclude(patterns []string) ([]string, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	var pins strings.Builder
	for _, pattern := range patterns {
		if !strings.Contains(pattern, ":") {
			pattern += ":any"
		}
		fmt.Fprintf(&pins, "Package: %s\nPin: version *\nPin-Priority: -1\n\n", pattern)
	}
	own, err := os.ReadFile("/etc/apt/preferences")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := a.makeScratch(); err != nil {
		return nil, err
	}
	path := a.scratch + "/preferences"
	return []string{"-o", "Dir::Etc::Preferences=" + path}, os.WriteFile(path, append([]byte(pins.String()), own...), 0o644)
}

// keptBack returns the packages that apt-get lists as kept back.
func keptBack(text string) (names []string) {
	_, list, _ := strings.Cut(text, "have been kept back:\n")
	for line := range strings.Lines(list) {
		if !strings.HasPrefix(line, " ") {
			break
		}
		names = append(names, strings.Fields(line)...)
	}
	return names
}

// narrowToSecurity reduces a whole upgrade, of which text is the simulation, to the security
// updates and what they need. It returns the arguments of apt-get for that.
func (a *apt) narrowToSecurity(ctx context.Context, state *executorv1.TransactionState, text string, options []string) (args []string, err error) {
	names := slices.Clone(state.GetKeptBack())
	for _, move := range state.GetMoves() {
		names = append(names, move.GetName())
	}
	if len(names) == 0 {
		return nil, nil
	}
	table, err := aptCall("apt-cache", slices.Concat(a.index, []string{"madison", "--"}, names)...).Output(ctx)
	if err != nil {
		return nil, err
	}
	secure := a.securityVersions(string(table), text)
	newest := func(name, limit string) (best string) {
		for _, version := range secure[name] {
			if compareWhole(linux.Deb, version, a.db.packages[name].version) > 0 && (limit == "" || compareWhole(linux.Deb, version, limit) <= 0) &&
				(best == "" || compareWhole(linux.Deb, version, best) > 0) {
				best = version
			}
		}
		return best
	}
	state.KeptBack = slices.DeleteFunc(state.GetKeptBack(), func(name string) bool { return newest(name, "") == "" })

	var exact, bare []string
	for _, move := range state.GetMoves() {
		if version := newest(move.GetName(), move.GetAfter()); version != "" && move.GetBefore() != "" {
			exact, bare = append(exact, move.GetName()+"="+version), append(bare, move.GetName())
		}
	}
	if state.Moves = nil; len(exact) == 0 {
		return nil, nil
	}
	// A fix that has been superseded may no longer fit its dependencies. The newest version has the fix too.
	for _, targets := range [][]string{exact, bare} {
		args = installArgs(slices.Concat(options, []string{"--only-upgrade", "--"}, targets))
		if state.Moves, _, err = a.simulation(ctx, args); err == nil {
			break
		}
	}
	return args, err
}

// securityVersions returns, by package, the versions that a security archive has. It knows one by the
// address or the suite in the rows of `apt-cache madison`, or by the label or the suite in a simulation.
func (a *apt) securityVersions(table, simulation string) map[string][]string {
	const mark = "-security"
	versions := make(map[string][]string)
	for row := range strings.Lines(table) { // name | version | address suite/component architecture Packages
		w := strings.Fields(row)
		if len(w) > 6 && w[len(w)-1] == "Packages" && (strings.HasSuffix(strings.TrimSuffix(w[4], "/"), mark) || strings.Contains(w[5], mark)) {
			versions[a.db.key(w[0])] = append(versions[a.db.key(w[0])], w[2])
		}
	}
	for line := range strings.Lines(simulation) { // Inst name [old] (version label:release/suite, ... [architecture])
		_, rest, _ := strings.Cut(line, " (")
		rest, _, _ = strings.Cut(rest, " [")
		if version, origins, _ := strings.Cut(rest, " "); strings.HasPrefix(line, "Inst ") && strings.Contains(strings.ToLower(origins), mark) {
			key := a.db.key(strings.Fields(line)[1])
			versions[key] = append(versions[key], version)
		}
	}
	return versions
}
