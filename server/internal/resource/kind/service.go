package kind

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// unitFolder holds the administrator's units, and the links that enable any unit.
const unitFolder = "/etc/systemd/system/"

var (
	unitName   = regexp.MustCompile(`^[A-Za-z0-9:_.\\-]+(@[A-Za-z0-9:_.\\@-]*)?$`)
	unitSuffix = regexp.MustCompile(`\.(service|socket|target|device|mount|automount|swap|timer|path|slice|scope)$`)
)

// Service is a systemd unit.
type Service struct {
	Name    string `attr:"name,key" doc:"Any systemd unit. Without a suffix it is a .service."`
	Running *bool  `attr:"running" doc:"Whether it is active. Without this, a refresh restarts it only if it runs."`
	Enabled *bool  `attr:"enabled" doc:"Whether it starts at boot."`
	Masked  *bool  `attr:"masked" doc:"Whether nothing can start it. Without this, a masked unit is never unmasked."`
	Restart bool   `attr:"restart" doc:"Only in a task: restart it, as a refresh would."`
}

// Validate implements Resource.
func (s *Service) Validate() error {
	switch {
	case !unitName.MatchString(s.Name):
		return invalid("name", "%q is not the name of a unit", s.Name).hint("systemd-escape shows how to write other characters")
	case isTrue(s.Masked) && (isTrue(s.Running) || isTrue(s.Enabled)):
		return invalid("masked", "a masked unit can be neither running nor enabled")
	case s.Restart && (isFalse(s.Running) || isTrue(s.Masked)):
		return invalid("restart", "a unit that is stopped or masked cannot restart")
	case s.Running != nil && strings.HasSuffix(s.stem(), "@"):
		return invalid("running", "%s is a template, and only its instances run", s.Name).hint("name one, as in " + s.stem() + "main")
	}
	return nil
}

func (s *Service) repeats() error {
	if s.Restart {
		return invalid("restart", "would restart the unit every time, so only a task may say it").hint("subscribe to what it reads")
	}
	return nil
}

// Probes implements Resource.
func (s *Service) Probes() []*executorv1.Probe {
	return []*executorv1.Probe{UnitProbe(s.unit())}
}

// Diff implements Resource.
func (s *Service) Diff(in Input) (Diff, error) {
	if s.Restart && !in.Verifying {
		in.Refresh = Restart
	}
	d := Diff{Effect: Wide}
	found := in.Observed[0].GetUnit()
	masked := strings.HasPrefix(found.GetFileState(), "masked")
	needed := isTrue(s.Running) || isTrue(s.Enabled)
	exists := found.GetFileState() != "" || found.GetLoadState() == "loaded"
	d.Vacant = !isTrue(s.Masked) && (!exists || declares(in.Scope, s.unitFile(), Absent))
	switch {
	case !exists && (needed || in.Refresh != NoRefresh && s.Running == nil):
		return d, mendedBy(missing("the node has no unit %s", s.unit()), definesUnit(s.unit(), in.Scope))
	case masked && needed && s.Masked == nil:
		return d, mendedBy(missing("%s is masked: say masked = False to unmask it", found.GetId()), definesUnit(s.unit(), in.Scope))
	case masked && isFalse(s.Masked):
		d.changeUnit(found, executorv1.UnitAction_UNIT_ACTION_UNMASK, "masked", "true", "false")
	}
	if err := s.compareEnabled(&d, found); err != nil {
		return d, mendedBy(err, definesUnit(s.unit(), in.Scope), changeOfKind("service")) // Another unit may come to pull it in.
	}
	if err := s.compareLinks(&d, found, in.Scope); err != nil {
		return d, err
	}
	s.compareRunning(&d, found, in)
	if isTrue(s.Masked) && found.GetFileState() != "masked" {
		d.changeUnit(found, executorv1.UnitAction_UNIT_ACTION_MASK, "masked", cmp.Or(found.GetFileState(), "false"), "true")
	}
	return d, nil
}

func (s *Service) compareEnabled(d *Diff, found *executorv1.UnitState) error {
	if s.Enabled == nil {
		return nil
	}
	state, want := found.GetFileState(), *s.Enabled
	var differs bool
	switch state {
	case "enabled":
		differs = !want
	case "enabled-runtime":
		differs = true
	case "masked", "masked-runtime": // A mask hides whether the unit is enabled.
		differs = isFalse(s.Masked)
	case "generated": // systemctl can switch these if they come from an init script.
		differs = found.GetWanted() != want
	case "static", "indirect", "transient", "":
		if found.GetWanted() != want && (want || state == "static") {
			return cannotSwitch(found, want)
		}
	default:
		differs = want
	}
	if differs {
		action := executorv1.UnitAction_UNIT_ACTION_DISABLE
		if want {
			action = executorv1.UnitAction_UNIT_ACTION_ENABLE
		}
		d.changeUnit(found, action, "enabled", state, strconv.FormatBool(want))
	}
	return nil
}

// cannotSwitch explains a unit that has no [Install] section of its own. An
// earlier change may yet give it one.
func cannotSwitch(found *executorv1.UnitState, enable bool) error {
	what := fmt.Sprintf("%s is %s", found.GetId(), cmp.Or(found.GetFileState(), "without a unit file"))
	if !enable {
		return missing("%s and other units pull it in, so it cannot be disabled: say masked = True to keep it from starting", what)
	}
	return missing("%s, so it cannot be enabled: enable the socket, timer or unit that starts it, or give it an [Install] section with WantedBy=", what)
}

func (s *Service) compareRunning(d *Diff, found *executorv1.UnitState, in Input) {
	state := found.GetActiveState()
	// systemd may forget at once that a oneshot service ran.
	done := found.GetCompleted() || found.GetOneshot() && state == "inactive" && in.Verifying
	up := state == "active" || state == "reloading" || state == "refreshing"
	before := fmt.Sprintf("%s (%s)", state, found.GetSubState())
	switch {
	case isFalse(s.Running):
		if state == "failed" {
			d.changeUnit(found, executorv1.UnitAction_UNIT_ACTION_RESET_FAILED, "running", before, "false")
		} else if state != "inactive" {
			d.changeUnit(found, executorv1.UnitAction_UNIT_ACTION_STOP, "running", before, "false")
		}
		if triggers := found.GetTriggers(); len(triggers) > 0 && !isTrue(s.Masked) {
			d.note("%s can start it again", strings.Join(triggers, " and "))
		}
	case state == "activating" && !found.GetOneshot() && in.Refresh != NoRefresh && !isTrue(s.Masked):
		// It may have read the old configuration already, and cannot reload yet. A
		// oneshot in this state is doing its job, and is left to finish.
		d.changeUnit(found, executorv1.UnitAction_UNIT_ACTION_RESTART, "refresh", "", "restart")
	case isTrue(s.Running) && !up && !done:
		d.changeUnit(found, executorv1.UnitAction_UNIT_ACTION_START, "running", before, "true")
	case isTrue(s.Masked), !up && !isTrue(s.Running):
	case in.Refresh == Restart:
		d.changeUnit(found, executorv1.UnitAction_UNIT_ACTION_RESTART, "refresh", "", "restart")
	case in.Refresh == Reload:
		d.changeUnit(found, executorv1.UnitAction_UNIT_ACTION_RELOAD, "refresh", "", "reload")
	}
}

// changeUnit adds a change and its action. It uses the unit's canonical name, since systemctl will not enable an alias.
func (d *Diff) changeUnit(found *executorv1.UnitState, action executorv1.UnitAction, attribute, before, after string) {
	d.change(attribute, before, after)
	switch action {
	case executorv1.UnitAction_UNIT_ACTION_START, executorv1.UnitAction_UNIT_ACTION_RESTART, executorv1.UnitAction_UNIT_ACTION_RELOAD:
		for _, service := range found.GetHolders() {
			d.change("service", "", "stop and start "+service)
		}
	}
	op := &executorv1.ChangeUnit{Name: found.GetId(), Action: action}
	d.do(&executorv1.Operation{Kind: &executorv1.Operation_ChangeUnit{ChangeUnit: op}})
}

// unit returns the name with its suffix.
func (s *Service) unit() string {
	if unitSuffix.MatchString(s.Name) {
		return s.Name
	}
	return s.Name + ".service"
}

func (s *Service) unitFile() ID { return ID{"file", unitFolder + s.unit()} }

func (s *Service) stem() string { return unitSuffix.ReplaceAllString(s.Name, "") }

func unitControlsLogin(unit string) bool {
	units := []string{"ssh", "sshd", "nftables", "firewalld", "ufw", "networking", "systemd-networkd", "NetworkManager"}
	return slices.Contains(units, strings.TrimSuffix(unit, path.Ext(unit)))
}

// after puts a service after its socket, which cannot start while the service runs.
func (s *Service) after() []ID {
	if path.Ext(s.unit()) == ".service" {
		return []ID{s.unitFile(), {"service", s.stem() + ".socket"}}
	}
	return []ID{s.unitFile()}
}

func (s *Service) guarded() bool     { return unitControlsLogin(s.unit()) }
func (*Service) refreshable()        {}
func (*Service) quotesRequirements() {}
