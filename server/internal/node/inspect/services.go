package inspect

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

const unitFolder = "/etc/systemd/system"

var (
	// unitName is what the services module accepts, less templates, of which only instances run.
	unitName = regexp.MustCompile(`^[A-Za-z0-9_]([A-Za-z0-9_.:@\\-]*[A-Za-z0-9_.:\\-])?\.(service|socket|timer|path|target|mount|automount|swap|slice)$`)
	// systemdsOwn matches the units that systemd enables on every machine.
	systemdsOwn = regexp.MustCompile(`^getty@|^systemd-pstore\.service$|\.target$`)
)

// readServices describes units, and brings the unit files and drop-ins that a person wrote for them.
func (r *reader) readServices(ctx context.Context) {
	if !r.wants(kindService) {
		return
	}
	listed, ok := r.output(ctx, command("systemctl", "list-unit-files", "--no-legend", "--no-pager", "--full"))
	if !ok {
		r.state.leaveOut(kind.ID{Kind: kindService, Name: "*"}, "systemctl cannot list the units")
		return
	}
	entries := r.found(unitFolder, r.ask(ctx, treeProbe(unitFolder))[0]).GetEntries()
	names := r.selectUnits(unitStates(listed, entries))

	described := map[string]bool{}
	for i, answer := range r.askEach(ctx, names, kind.UnitProbe) {
		unit := answer.GetUnit()
		exists := unit.GetFileState() != "" || unit.GetLoadState() == "loaded"
		if answer.GetError() != "" {
			r.state.leaveOut(kind.ID{Kind: kindService, Name: names[i]}, answer.GetError())
		} else if exists && unitName.MatchString(unit.GetId()) && !described[unit.GetId()] {
			described[unit.GetId()] = true
			r.proposeUnit(unit)
		}
		if exists {
			r.selectsUnit(names[i]) // Only now is an exact name known to match.
		}
	}
	for _, e := range entries {
		if e.GetType() == typeFile && (r.byDefault() || configures(e.GetPath(), described)) {
			r.describe(path.Join(unitFolder, e.GetPath()))
		}
	}
}

// unitStates returns the state of each unit file. systemctl lists no instance of a template, so their links tell.
func unitStates(listed string, entries []*executorv1.DirectoryEntry) map[string]string {
	states := map[string]string{}
	for line := range strings.Lines(listed) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			states[fields[0]] = fields[1]
		}
	}
	for _, e := range entries {
		folder, name := path.Split(e.GetPath())
		if e.GetType() == typeSymlink && strings.Contains(name, "@") && (strings.HasSuffix(folder, ".wants/") || strings.HasSuffix(folder, ".requires/")) {
			states[name] = "enabled"
		}
	}
	return states
}

// selectUnits returns the units to ask about. A wildcard selects only those that can be switched on and off.
func (r *reader) selectUnits(states map[string]string) []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(states)) {
		state := states[name]
		added := r.byDefault() && state == "enabled" && !systemdsOwn.MatchString(name)
		if unitName.MatchString(name) && (added || slices.Contains([]string{"enabled", "disabled", "masked"}, state) && r.selectsUnit(name)) {
			names = append(names, name)
		}
	}
	for _, p := range r.patternsOf(kindService) {
		if name := p.Name; p.exact() && unitName.MatchString(name) {
			names = append(names, name)
		} else if name += ".service"; p.exact() && unitName.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

func (r *reader) selectsUnit(name string) bool {
	whole, short := r.selects(kindService, name), r.selects(kindService, strings.TrimSuffix(name, ".service"))
	return whole || short
}

func (r *reader) proposeUnit(unit *executorv1.UnitState) {
	service := &kind.Service{Name: unit.GetId()}
	if stem, isService := strings.CutSuffix(service.Name, ".service"); isService && !strings.Contains(stem, ".") {
		service.Name = stem
	}
	switch state := unit.GetFileState(); state {
	case "enabled", "disabled":
		service.Enabled = new(state == "enabled")
	case "masked":
		service.Masked = new(true)
	}
	// What comes and goes by itself is neither running nor stopped. Nor is a unit that the next boot starts.
	enabled := unit.GetFileState() == "enabled"
	switch state := unit.GetActiveState(); {
	case service.Masked != nil, unit.GetOneshot(), len(unit.GetTriggers()) > 0 && !enabled:
	case state == "active":
		service.Running = new(true)
	case state == "inactive" && unit.GetFileState() == "disabled" && path.Ext(unit.GetId()) != ".target":
		service.Running = new(false)
	case enabled:
		r.state.note(kind.ID{Kind: kindService, Name: service.Name}, "it is enabled but "+state+", and an apply leaves it so")
	}
	item := record{}.withText("name", service.Name).
		withFlag("running", service.Running).withFlag("enabled", service.Enabled).withFlag("masked", service.Masked)
	r.propose(kind.ID{Kind: kindService, Name: service.Name}, service, servicesUnits, item.value())
}

// configures reports whether a file below unitFolder belongs to one of the units: to itself, to
// its template, or to the service that it starts.
func configures(file string, units map[string]bool) bool {
	owner, _, _ := strings.Cut(file, "/")
	owner = strings.TrimSuffix(owner, ".d")
	for unit := range units {
		stem := strings.TrimSuffix(unit, path.Ext(unit))
		prefix, _, isInstance := strings.Cut(stem, "@")
		if owner == unit || owner == stem+".service" || isInstance && owner == prefix+"@"+path.Ext(unit) {
			return true
		}
	}
	return false
}
