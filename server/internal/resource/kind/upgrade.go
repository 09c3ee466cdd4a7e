package kind

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

var packagePattern = regexp.MustCompile(`^[A-Za-z0-9*?][A-Za-z0-9+._*?-]*(:[a-z0-9]+)?$`)

// Upgrade is an upgrade of all the packages that have a newer version.
type Upgrade struct {
	Name         string   `attr:"name,key" doc:"Any name."`
	SecurityOnly bool     `attr:"security_only" doc:"Take only security updates, and what they need."`
	Exclude      []string `attr:"exclude" doc:"The packages to leave as they are. A name may have the wildcards * and ?."`
	// Pinned names the packages whose version the node's own catalogue states. They are left as they are too.
	Pinned []string
}

// Validate implements Resource.
func (u *Upgrade) Validate() error {
	for _, pattern := range u.Exclude {
		if !packagePattern.MatchString(pattern) {
			return invalid("exclude", "%q is not the name of a package, or one with * and ?", pattern)
		}
	}
	return nil
}

func (*Upgrade) repeats() error {
	return invalid("", "only a task may upgrade all packages, or the schedule would spread each new version").
		hint(`run the task packages.upgrade, or give a package state = "latest"`)
}

func (u *Upgrade) request(moves []*executorv1.PackageMove) *executorv1.ChangePackages {
	return &executorv1.ChangePackages{UpgradeAll: &executorv1.UpgradeAll{SecurityOnly: u.SecurityOnly, Exclude: slices.Concat(u.Exclude, u.Pinned), Moves: moves}}
}

// Probes implements Resource.
func (u *Upgrade) Probes() []*executorv1.Probe {
	return []*executorv1.Probe{transactionProbe(u.request(nil))}
}

// Diff implements Resource.
func (u *Upgrade) Diff(in Input) (Diff, error) {
	var d Diff
	found := in.Observed[0].GetTransaction()
	if kept := found.GetKeptBack(); len(kept) > 0 {
		d.note("kept back, by a hold or since another package would have to change or go: %s", strings.Join(kept, ", "))
	}
	if len(u.Pinned) > 0 {
		d.note("kept back, since the site states the version: %s", strings.Join(u.Pinned, ", "))
	}
	op := u.request(found.GetMoves())
	if op.Finish = found.GetUnfinished() != nil; op.GetFinish() {
		d.change("dpkg's last run", "interrupted", "finished")
	}
	for _, move := range found.GetMoves() {
		if u.excludes(move.GetName()) {
			return d, fmt.Errorf("the package manager would change %s, though it is excluded", move.GetName())
		}
		d.change(move.GetName(), cmp.Or(move.GetBefore(), string(Absent)), cmp.Or(move.GetAfter(), string(Absent)))
	}
	if d.Changed() {
		d.Effect, d.Upgrade = Unbounded, true
		d.do(&executorv1.Operation{Kind: &executorv1.Operation_ChangePackages{ChangePackages: op}})
	}
	return d, nil
}

func (u *Upgrade) excludes(name string) bool {
	for _, pattern := range slices.Concat(u.Exclude, u.Pinned) {
		if matched, _ := path.Match(pattern, name); matched { // Validate allows no malformed pattern.
			return true
		}
	}
	return false
}

func (*Upgrade) volatile() bool       { return true }
func (*Upgrade) readsPackageSources() {}
