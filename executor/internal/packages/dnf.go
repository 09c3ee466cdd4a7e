package packages

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	// rpmFormat is a query format that both rpm and dnf take.
	rpmFormat = "%{name} %{arch} %{epoch}:%{version}-%{release}"
)

// An rpm is one line printed by rpmFormat, and by %{reason} if that follows.
type rpm struct{ name, arch, version, reason string }

func parseRPMs(text string) []rpm {
	var rpms []rpm
	for line := range strings.Lines(text) {
		if words := append(strings.Fields(line), ""); len(words) > 3 && strings.Contains(words[2], ":") {
			version := strings.TrimPrefix(strings.TrimPrefix(words[2], "(none):"), "0:")
			rpms = append(rpms, rpm{name: words[0], arch: words[1], version: version, reason: strings.Join(words[3:], " ")})
		}
	}
	return rpms
}

// is reports whether a site's name for a package, with or without an architecture, means r.
func (r rpm) is(name string) bool { return name == r.name || name == r.name+"."+r.arch }

func named(rpms []rpm, name string) []rpm {
	return slices.DeleteFunc(slices.Clone(rpms), func(r rpm) bool { return !r.is(name) })
}

func rpmNames(rpms []rpm) []string {
	var list []string
	for _, r := range rpms {
		list = append(list, r.name)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// dnf is the manager of the Red Hat family.
type dnf struct {
	inbox
	locks   *waiter
	five    bool              // it is dnf 5, not dnf 4
	answers map[string]string // by command, since each takes dnf most of a second
}

// isDnf5 goes by the name that the program leads to, which is quicker than asking it.
func isDnf5(program string) bool {
	resolved, _ := filepath.EvalSymlinks(program)
	return filepath.Base(resolved) == "dnf5"
}

func (d *dnf) call(args ...string) tool.Call { return d.answering("--assumeyes", args...) }

func (d *dnf) answering(answer string, args ...string) tool.Call {
	if d.five {
		// Not every version takes "--", and no package's name starts with a dash.
		return tool.Command("dnf5", slices.DeleteFunc(append([]string{answer}, args...), func(arg string) bool { return arg == "--" })...)
	}
	return tool.Command("dnf", append([]string{answer, "--setopt=exit_on_lock=True"}, args...)...)
}

// dnfLock reads the locks of dnf 4, which are files that hold a process's number, and those of rpm and dnf 5.
func dnfLock() string {
	for _, path := range []string{"/var/lib/dnf/rpmdb_lock.pid", "/var/cache/dnf/metadata_lock.pid", "/var/cache/dnf/download_lock.pid"} {
		text, _ := os.ReadFile(path)
		if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			if _, err := os.Stat("/proc/" + strconv.Itoa(pid)); err == nil {
				return describeLock(path, pid)
			}
		}
	}
	return recordLock(
		"/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock",
		"/run/dnf/rpmtransaction.lock", "/var/lib/dnf/system-repo.lock", "/usr/lib/sysimage/libdnf5/system-repo.lock",
	)
}

func (d *dnf) run(ctx context.Context, out io.Writer, args ...string) error {
	return d.locks.stream(ctx, d.call(args...), out)
}

// ask runs a command that changes nothing, or remembers what it printed.
func (d *dnf) ask(ctx context.Context, args ...string) (string, error) {
	const upgradesExist = 100 // The status with which check-update says so.
	key := strings.Join(args, " ")
	if answer, ok := d.answers[key]; ok {
		return answer, nil
	}
	var text []byte
	err := d.locks.whenFree(ctx, io.Discard, func() (err error) {
		if text, err = d.call(append([]string{"--quiet"}, args...)...).Output(ctx); tool.Exited(err, upgradesExist) {
			return nil
		}
		return err
	})
	if err != nil {
		return "", err
	}
	d.answers[key] = string(text)
	return d.answers[key], nil
}

// query runs `dnf repoquery`.
func (d *dnf) query(ctx context.Context, args ...string) ([]rpm, error) {
	text, err := d.ask(ctx, append([]string{"repoquery", "--queryformat", rpmFormat + " %{reason}\n"}, args...)...)
	return parseRPMs(text), err
}

// upgradeOf returns the version that `dnf upgrade` would bring, or "". Only check-update obeys the
// repositories' priorities, and only repoquery prints a format that can be relied on.
func (d *dnf) upgradeOf(ctx context.Context, name string) (string, error) {
	newer, err := d.query(ctx, "--upgrades")
	if newer = named(newer, name); len(newer) == 0 {
		return "", err
	}
	table, err := d.ask(ctx, "check-update")
	table, _, _ = strings.Cut(table, "\nObsoleting ")
	words := " " + strings.Join(strings.Fields(table), " ") + " "
	for _, r := range newer {
		if strings.Contains(words, " "+r.name+"."+r.arch+" "+r.version+" ") {
			return r.version, nil
		}
	}
	return "", err
}

// installed asks dnf rather than rpm, since only dnf knows why a package is there.
func (d *dnf) installed(ctx context.Context) ([]rpm, error) {
	if d.five {
		return d.query(ctx, "--installed", "--setopt=disable_excludes=*")
	}
	return d.query(ctx, "--installed", "--disableexcludes=all")
}

func (d *dnf) observe(ctx context.Context, probe *executorv1.PackageProbe) (*executorv1.PackageState, error) {
	all, err := d.installed(ctx)
	if err != nil {
		return nil, err
	}
	name := probe.GetName()
	found := named(all, name)
	state := &executorv1.PackageState{Manager: executorv1.PackageManager_PACKAGE_MANAGER_DNF, Installed: rpmMessages(found)}
	if len(found) == 0 {
		state.Providers, err = d.virtualProviders(ctx, all, name)
		return state, err
	}
	if state.Held, err = d.isHeld(found[0].name); err != nil {
		return nil, err
	}
	if probe.GetUpgrade() && !state.GetHeld() {
		if state.Upgrade, err = d.upgradeOf(ctx, name); err != nil {
			return nil, err
		}
	}
	if probe.GetDependants() {
		dependants, err := d.query(ctx, "--installed", "--whatrequires", name)
		if err != nil {
			return nil, err
		}
		state.Dependants = slices.DeleteFunc(rpmNames(dependants), func(n string) bool { return n == found[0].name })
		for _, dependant := range rpmMessages(dependants) {
			if dependant.GetAutomatic() {
				state.AutomaticDependants = append(state.AutomaticDependants, dependant.GetName())
			}
		}
	}
	return state, nil
}

// virtualProviders returns the installed providers of a name, unless a repository has a real package of that name.
func (d *dnf) virtualProviders(ctx context.Context, installed []rpm, name string) ([]*executorv1.InstalledPackage, error) {
	text, err := tool.Command("rpm", "--query", "--queryformat", rpmFormat+"\n", "--whatprovides", "--", name).Output(ctx)
	if tool.Exited(err, 1) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	available, err := d.query(ctx, "--", name)
	if err != nil || len(named(available, name)) > 0 {
		return nil, err
	}
	var providers []rpm
	for _, provider := range rpmNames(parseRPMs(string(text))) {
		providers = append(providers, named(installed, provider)...)
	}
	return rpmMessages(providers), nil
}

func rpmMessages(rpms []rpm) []*executorv1.InstalledPackage {
	var list []*executorv1.InstalledPackage
	for _, r := range rpms {
		automatic := strings.Contains(strings.ToLower(r.reason), "dependency")
		list = append(list, &executorv1.InstalledPackage{Name: r.name, Version: r.version, Automatic: automatic})
	}
	return list
}
