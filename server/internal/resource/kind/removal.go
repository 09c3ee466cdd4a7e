package kind

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Departures is what all the removals of one run share.
type Departures struct {
	*Succession
	// Left holds the records that the catalogue no longer has.
	Left map[ID]*Applied
	// Logins are the users that Suil logs in as. Their access is never taken away.
	Logins []string
	// Pruning says that the run removes what it can, so slow questions are worth asking.
	Pruning bool

	// namers holds, for each path that a [Search] has spared, a resource that stays and names it.
	namers map[string]ID
}

// goes reports whether Suil created a resource that has left, and may remove it.
func (d *Departures) goes(id ID) bool {
	named, _ := d.named(d.Left[id])
	return Created(d.Left[id]) && !d.Left[id].GetKeep() && named == nil
}

// Removal is the resource that takes away what another, which has left the catalogue, left on the node.
// Only what Suil created goes, and only if it is as Suil left it.
type Removal struct {
	*Departures
	left    *Applied
	steps   []removalStep
	revokes bool
}

// removalStep is the part of a removal that deals with one trace.
type removalStep struct {
	remover
	trace *Trace
	asked []*executorv1.Probe
}

// remover takes away one trace. The Input that it gets answers its own probes.
type remover interface {
	probes() []*executorv1.Probe
	// present reports whether the node still has the thing.
	present(Input) bool
	// remove adds the operations that take it away, or returns why it stays.
	remove(*Verdict, Input) error
}

// Verdict is what a removal would do, and what it would leave.
type Verdict struct {
	Diff
	// Present holds the traces that are on the node now.
	Present []*Trace
	// Stays says why some of those would stay, or is "".
	Stays string

	// written holds the hash of each file that the operations so far rewrite, and "" for each path that they remove.
	written map[string]string
	// going holds the paths that it removes, by each of their names. What stays has stayingTexts, and the content of stayingFiles.
	going                      map[string]*Trace
	stayingTexts, stayingFiles []string
}

// errUnremarkable leaves a thing on the node without a word, and forgets it.
var errUnremarkable = errors.New("it is not worth listing")

// Removal returns the removal of one of the records that have left. It must have traces.
func (d *Departures) Removal(left *Applied) *Removal {
	r := &Removal{Departures: d, left: left, revokes: revokes(left)}
	for _, t := range left.GetTraces() {
		if t.GetKind() != traceParent || !r.Revokes() {
			remover := r.removerOf(t)
			r.steps = append(r.steps, removalStep{remover, t, remover.probes()})
		}
	}
	// What runs is stopped first, and a directory goes after all that it holds.
	slices.SortStableFunc(r.steps, func(a, b removalStep) int {
		return strings.Compare(pathOf(a.trace), pathOf(b.trace))
	})
	if first := slices.IndexFunc(r.steps, func(s removalStep) bool { return isPath(s.trace) }); first >= 0 {
		slices.Reverse(r.steps[first:])
	}
	return r
}

func pathOf(t *Trace) string {
	if isPath(t) {
		return t.GetName()
	}
	return ""
}

func (r *Removal) removerOf(t *Trace) remover {
	own := traced{r, t}
	switch t.GetKind() {
	case traceFile, traceLink:
		return fileRemover{own}
	case traceDirectory, traceParent:
		return directoryRemover{own}
	case traceLine, traceBlock:
		return textRemover{own}
	case traceSetting, traceSection:
		return settingRemover{own}
	case tracePackage, traceHold:
		return packageRemover{own}
	case traceRunning, traceEnabled, traceMasked:
		return unitRemover{own}
	case traceUser:
		return userRemover{own}
	case traceGroup:
		return groupRemover{own}
	case traceMembership:
		if t.GetLabel() == primary {
			return primaryRemover{own}
		}
		return membershipRemover{own}
	case tracePassword:
		return passwordRemover{own}
	case traceKey:
		return keyRemover{own}
	case traceMarkedKeys:
		return newMarkedKeysRemover(own)
	case traceAnswer:
		return answerRemover{own}
	case traceSelection, traceChoice:
		return alternativeRemover{own}
	case traceMount:
		return mountRemover{own}
	case traceTable:
		return tableRemover{own}
	}
	return unknownRemover{}
}

// Revokes reports whether the resource grants access or runs by itself, and so goes without being pruned.
func (r *Removal) Revokes() bool { return r.revokes }

// revokes holds for a tree or an archive only if it does for each of its files.
func revokes(left *Applied) bool {
	if !hasMembers(left) {
		return grants(left.GetTraces()[0])
	}
	files := slices.DeleteFunc(slices.Clone(left.GetTraces()), func(t *Trace) bool { return t.GetKind() != traceFile && t.GetKind() != traceLink })
	return len(files) > 0 && !slices.ContainsFunc(files, func(t *Trace) bool { return !grants(t) })
}

func hasMembers(a *Applied) bool {
	return a.GetId().GetKind() == "tree" || a.GetId().GetKind() == "archive"
}

// isItself reports whether a path is the one that the resource is named after. The first trace need
// not be: that path may have gone, or passed to another resource.
func (r *Removal) isItself(t *Trace) bool {
	single := slices.Contains([]string{"file", "download", "symlink", "directory", "sysctl"}, r.left.GetId().GetKind())
	return t.GetName() == r.left.GetId().GetName() || single && t == r.left.GetTraces()[0] && t.GetKind() != traceParent
}

func grants(t *Trace) bool {
	switch t.GetKind() {
	case traceMembership, tracePassword, traceKey, traceMarkedKeys:
		return true
	case traceFile, traceLink, traceLine, traceBlock:
		return isSudoers(t.GetName()) || isKeysFile(t.GetName()) || isCrontab(t.GetName())
	}
	return false
}

func isSudoers(p string) bool  { return p == "/etc/sudoers" || path.Dir(p) == "/etc/sudoers.d" }
func isKeysFile(p string) bool { return strings.Contains(p, "/"+authorizedKeysFile) }

func isCrontab(p string) bool {
	return p == "/etc/crontab" || p == "/etc/anacrontab" || strings.HasPrefix(p, "/var/spool/cron/") || isCronFolder(path.Dir(p))
}

func isCronFolder(dir string) bool {
	return slices.Contains([]string{"/etc/cron.d", "/etc/cron.hourly", "/etc/cron.daily", "/etc/cron.weekly", "/etc/cron.monthly", "/etc/cron.yearly"}, dir)
}

// Validate implements Resource.
func (*Removal) Validate() error { return nil }

// Probes implements Resource.
func (r *Removal) Probes() (probes []*executorv1.Probe) {
	for _, s := range r.steps {
		probes = append(probes, s.asked...)
	}
	return probes
}

// Diff implements Resource.
func (r *Removal) Diff(in Input) (Diff, error) { return r.Judge(in).Diff, nil }

// Judge is Diff, with what stays.
func (r *Removal) Judge(in Input) Verdict {
	v, answers := Verdict{written: make(map[string]string), going: make(map[string]*Trace)}, in.Observed
	wanted := r.stillWanted()
	var reasons []string
	present := make(map[*Trace]bool)
	for _, s := range r.steps {
		in.Observed, answers = answers[:len(s.asked)], answers[len(s.asked):]
		if !s.present(in) {
			continue
		}
		why := r.kept()
		if why == nil && !r.revokesMember(s.trace) {
			why = wanted
		}
		if _, named := r.namers[s.trace.GetName()]; why == nil && named && onlyHolds(r.left, s.trace) {
			why = errUnremarkable
		} else if why == nil {
			why = s.remove(&v, in)
		}
		switch {
		case errors.Is(why, errUnremarkable):
			continue
		case why != nil && s.trace.GetKind() != traceParent && !slices.Contains(reasons, why.Error()):
			reasons = append(reasons, why.Error())
		}
		present[s.trace] = true
		r.noteStep(&v, s, in, why != nil)
	}
	v.countEntries()
	// The steps have another order than the record.
	v.Present = slices.DeleteFunc(slices.Clone(r.left.GetTraces()), func(t *Trace) bool { return !present[t] })
	if v.Stays = firstFew(reasons, "; "); v.Stays != "" && r.left.GetTraces()[0].GetKind() == traceTable {
		v.Diff = Diff{} // A firewall that is half removed would be another at the next boot.
	}
	if i := slices.IndexFunc(v.Present, r.revokesMember); v.Stays != "" && r.Revokes() {
		v.Stays += ", and it is still in force"
	} else if v.Stays != "" && i >= 0 {
		v.Stays += ", and " + v.Present[i].GetName() + " is still in force"
	}
	for _, owed := range r.left.GetRefreshes() {
		if id := IDOf(owed.GetId()); v.Changed() && id.Kind != "service" && !r.scope.Declares(id) {
			v.note("%s has left too, so it is not run", id)
		}
	}
	if v.Stays == "" && !v.Changed() {
		v.Present = nil
	}
	return v
}

// countEntries names only the first entries that go, as the diff of a tree does, and counts the rest.
func (v *Verdict) countEntries() {
	entries := 0
	v.Changes = slices.DeleteFunc(v.Changes, func(c *suilv1.Change) bool {
		if c.GetAttribute() != "entry" {
			return false
		}
		entries++
		return entries > maxNamed
	})
	if entries > maxNamed {
		v.change("entries", fmt.Sprintf("%d more", entries-maxNamed), string(Absent))
	}
}

// revokesMember reports whether a trace is a member of a tree or an archive that grants access or runs by itself.
func (r *Removal) revokesMember(t *Trace) bool { return hasMembers(r.left) && grants(t) }

// kept returns an error if the site said that nothing of the resource may go.
func (r *Removal) kept() error {
	if r.left.GetKeep() && !r.scope.Declares(IDOf(r.left.GetPartOf())) {
		return errors.New("it said keep = True")
	}
	return nil
}

// stillWanted returns an error if something that stays needs or names the resource. That keeps no access and no job in place.
func (r *Removal) stillWanted() error {
	if needer, needed := r.needer(r.left); needed && !r.Revokes() {
		return fmt.Errorf("%s needs it", needer)
	}
	if t, by := r.named(r.left); t != nil && !r.Revokes() {
		return fmt.Errorf("%s names %s", by, traced{r, t}.it())
	}
	return nil
}

// firstFew joins the start of a list that may be long.
func firstFew(items []string, separator string) string {
	const most = 3
	if len(items) > most {
		return fmt.Sprintf("%s%sand %d more", strings.Join(items[:most], separator), separator, len(items)-most)
	}
	return strings.Join(items, separator)
}

func (r *Removal) paths() (paths []string) {
	for _, t := range r.left.GetTraces() {
		if isText(t) || isPath(t) && t.GetKind() != traceParent {
			paths = append(paths, t.GetName())
		}
	}
	return paths
}

func (r *Removal) guarded() bool {
	t := r.left.GetTraces()[0]
	return t.GetKind() == traceTable || isUnit(t) && unitControlsLogin(t.GetName()) || slices.ContainsFunc(r.paths(), controlsLogin)
}

func (*Removal) absent() bool { return true }
func (*Removal) coauthors()   {}

// traced is what every remover has.
type traced struct {
	*Removal
	trace *Trace
}

func (t traced) name() string { return t.trace.GetName() }

// it names a trace in a reason.
func (t traced) it() string {
	if isPath(t.trace) && t.name() != t.left.GetId().GetName() {
		return t.name()
	}
	return "it"
}

// foreign returns an error unless Suil created the thing.
func (t traced) foreign() error {
	switch t.trace.GetOrigin() {
	case created:
		return nil
	case unrecorded:
		return errUnrecorded
	}
	return fmt.Errorf("%s was there before Suil", t.it())
}

var errUnrecorded = errors.New("no record says that Suil created it")

// edited returns an error unless the thing, which is now in this state, is as Suil left it.
func (t traced) edited(state string) error {
	switch t.trace.GetDigest() {
	case t.digest(state):
		return nil
	case "":
		return errors.New("an older version of Suil did not record what it wrote there")
	}
	return fmt.Errorf("%s was edited since Suil wrote it", t.it())
}

// renumbered returns an error if an account has another number than the one that Suil left it with.
func (t traced) renumbered(number uint32) error {
	if had := t.trace.GetLabel(); had != "" && had != formatID(number) {
		return fmt.Errorf("its number is %d, and Suil's had %s", number, had)
	}
	return nil
}

// absorb has a resource that is declared absent do the work. If that would fail, the thing stays.
func (v *Verdict) absorb(absent Resource, in Input) error {
	d, err := absent.Diff(in)
	if err != nil {
		return err
	}
	v.Changes, v.Operations, v.Notes = append(v.Changes, d.Changes...), append(v.Operations, d.Operations...), append(v.Notes, d.Notes...)
	v.Effect, v.Guard, v.Parts = max(v.Effect, d.Effect), v.Guard || d.Guard, d.Parts
	return nil
}

// unknownRemover stands for what an older store recorded by name alone.
type unknownRemover struct{}

func (unknownRemover) probes() []*executorv1.Probe  { return nil }
func (unknownRemover) present(Input) bool           { return true }
func (unknownRemover) remove(*Verdict, Input) error { return errUnrecorded }

// Refreshed returns the resource that gives a refresh, after a removal, to one that the removed resource
// used to notify. It returns nil if that is no longer known, or is about to be stopped.
func (d *Departures) Refreshed(id ID) Resource {
	unit := &Service{Name: id.Name}
	switch {
	case id.Kind != "service" && Refreshable(d.scope.byID[id]):
		return d.scope.byID[id]
	case id.Kind != "service", d.Pruning && (d.goes(id) || d.goes(unit.unitFile())):
		return nil
	}
	return unitRefresh{unit}
}

// unitRefresh refreshes a unit if it runs, and asks nothing else of it.
type unitRefresh struct{ *Service }

// Diff implements Resource.
func (u unitRefresh) Diff(in Input) (Diff, error) {
	d := Diff{Effect: Wide}
	u.compareRunning(&d, in.Observed[0].GetUnit(), in)
	return d, nil
}
