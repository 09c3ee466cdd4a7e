package packages

import (
	"context"
	"io"
	"os"
	"slices"

	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/linux"
)

// aptFailed is the exit status of apt's tools on any error.
const aptFailed = 100

// apt is the manager of the Debian family.
type apt struct {
	inbox
	locks *waiter
	db    *dpkgDatabase
	// index holds the options with which a preview reads the package index.
	index []string
	// scratch is a temporary folder, once one is needed. fetched says that it holds a private package index.
	scratch string
	fetched bool
}

func (a *apt) close() {
	a.inbox.close()
	if a.scratch != "" {
		os.RemoveAll(a.scratch)
	}
}

// aptCall returns a call of one of apt's tools, set to ask no questions and never to read a package
// name as a regular expression.
func aptCall(name string, args ...string) tool.Call {
	call := tool.Command(name, append([]string{"-o", "APT::Cmd::Pattern-Only=true"}, args...)...)
	call.Env = unattended()
	return call
}

func unattended() []string {
	return []string{
		"DEBIAN_FRONTEND=noninteractive",
		"APT_LISTCHANGES_FRONTEND=none",
		"APT_LISTBUGS_FRONTEND=none",
		"NEEDRESTART_MODE=l",
		"UCF_FORCE_CONFFOLD=1",
	}
}

func aptLock() string {
	return recordLock("/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", aptLists+"/lock", "/var/cache/apt/archives/lock")
}

// load reads the database, unless that has been done.
func (a *apt) load() (err error) {
	if a.db == nil {
		a.db, err = readDpkg()
	}
	return err
}

func (a *apt) observe(ctx context.Context, probe *executorv1.PackageProbe) (*executorv1.PackageState, error) {
	err := a.load()
	if err != nil {
		return nil, err
	}
	key := a.db.key(probe.GetName())
	found := a.db.packages[key]
	state := &executorv1.PackageState{Manager: executorv1.PackageManager_PACKAGE_MANAGER_APT, Held: found.selection == "hold", Unfinished: a.unfinished()}
	if !found.present() {
		state.ConfigurationLeft = found.state == configFiles
		state.Providers, err = a.virtualProviders(ctx, key)
		return state, err
	}
	state.Installed = []*executorv1.InstalledPackage{a.installed(key)}
	if probe.GetUpgrade() && !state.GetHeld() {
		state.Upgrade, err = a.newer(ctx, key)
	}
	if probe.GetDependants() {
		// If apt cannot work it out now, the operation will say why.
		moves, _ := a.simulate(ctx, []string{"--", key + "-"})
		state.Dependants = slices.DeleteFunc(removals(moves), func(name string) bool { return name == key })
		state.AutomaticDependants = slices.DeleteFunc(slices.Clone(state.Dependants), func(name string) bool { return !a.db.packages[name].automatic })
	}
	return state, err
}

// unfinished returns what an interrupted run of dpkg left, or nil. One that is going on is not interrupted.
func (a *apt) unfinished() *executorv1.UnfinishedRun {
	if (a.db.journal || len(a.db.broken) > 0) && aptLock() == "" {
		return &executorv1.UnfinishedRun{Broken: a.db.broken}
	}
	return nil
}

func (a *apt) installed(key string) *executorv1.InstalledPackage {
	s := a.db.packages[key]
	return &executorv1.InstalledPackage{Name: key, Version: s.version, Broken: s.broken(), Automatic: s.automatic}
}

// virtualProviders returns the installed providers of a name, unless the index has a real package of that name.
func (a *apt) virtualProviders(ctx context.Context, name string) ([]*executorv1.InstalledPackage, error) {
	keys := a.db.providers(name)
	if len(keys) == 0 {
		return nil, nil
	}
	available, err := a.show(ctx, readOnlyCache(), name)
	if err != nil || len(available[name]) > 0 {
		return nil, err
	}
	var providers []*executorv1.InstalledPackage
	for _, key := range keys {
		providers = append(providers, a.installed(key))
	}
	return providers, nil
}

// newer returns the version that an upgrade would install, or "".
func (a *apt) newer(ctx context.Context, key string) (string, error) {
	options, err := a.currentIndex(ctx)
	if err != nil {
		return "", err
	}
	candidates, err := a.show(ctx, append(options, "--no-all-versions"), key)
	for _, candidate := range candidates[key] {
		if compareWhole(linux.Deb, a.db.packages[key].version, candidate) < 0 {
			return candidate, nil
		}
	}
	return "", err
}

// show returns the installed and installable versions of each package, newest first.
func (a *apt) show(ctx context.Context, options []string, keys ...string) (map[string][]string, error) {
	text, err := aptCall("apt-cache", slices.Concat(options, []string{"show", "--"}, keys)...).Output(ctx)
	if err != nil && !tool.Exited(err, aptFailed) { // It fails if it knows none of them.
		return nil, err
	}
	versions := make(map[string][]string)
	for s := range stanzas(string(text)) {
		// A record with a Status comes from dpkg's database, not a repository, and counts only if it is
		// installed.
		if s.state == "" || s.present() {
			versions[a.db.keyOf(s)] = append(versions[a.db.keyOf(s)], s.version)
		}
	}
	return versions, nil
}

func (a *apt) mark(ctx context.Context, how marking, names []string, out io.Writer) error {
	verb := [...]string{markHeld: "hold", markReleased: "unhold", markManual: "manual"}[how]
	return a.locks.stream(ctx, aptCall("apt-mark", append([]string{verb, "--"}, names...)...), out)
}
