package systemd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/godbus/dbus/v5"

	"suil.dev/suil/executor/internal/image"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Observe answers a UnitProbe.
func (c *Client) Observe(ctx context.Context, probe *executorv1.UnitProbe) (*executorv1.UnitState, error) {
	if image.Active() {
		return observeOffline(ctx, probe.GetName())
	}
	state := &executorv1.UnitState{Id: probe.GetName(), ActiveState: "inactive"}
	var u *unit // A template has none.
	if !isTemplate(probe.GetName()) {
		var err error
		if u, err = c.readUnit(ctx, state); err != nil {
			return nil, err
		}
	}
	// The unit's own UnitFileState lags behind the disk until a daemon-reload.
	fileState, err := call[string](ctx, c, managerPath, busName+".Manager.GetUnitFileState", state.GetId())
	if refusal, ok := errors.AsType[dbus.Error](err); ok && refusal.Name == "org.freedesktop.DBus.Error.FileNotFound" {
		err = nil
	}
	if c.links == nil {
		c.links = readLinks()
	}
	state.FileState, state.Links = fileState, c.links[state.GetId()]
	if fileState == "enabled" && u != nil {
		state.Files, err = readFiles(ctx, u)
	}
	return state, err
}

func readFiles(ctx context.Context, u *unit) (files []*executorv1.UnitFile, err error) {
	for _, path := range append([]string{property[string](ctx, u, "Unit", "FragmentPath")}, property[[]string](ctx, u, "Unit", "DropInPaths")...) {
		content, _ := os.ReadFile(path) // systemd may remember a file that is gone.
		files = append(files, &executorv1.UnitFile{Path: path, Content: content})
	}
	return files, u.err
}

// A listing is what one call tells of a unit, in systemd's order.
type listing struct {
	ID, Description, LoadState, ActiveState, SubState, Following string
	Path                                                         dbus.ObjectPath
	Job                                                          uint32
	JobType                                                      string
	JobPath                                                      dbus.ObjectPath
}

// readUnit fills in the state of the unit that it names, and returns that unit.
func (c *Client) readUnit(ctx context.Context, state *executorv1.UnitState) (*unit, error) {
	listed, err := call[[]listing](ctx, c, managerPath, busName+".Manager.ListUnitsByNames", []string{state.GetId()})
	if err != nil {
		return nil, err
	} else if len(listed) == 0 {
		return nil, fmt.Errorf("%q is no valid name for a unit", state.GetId())
	}
	found := listed[0]
	state.Id, state.LoadState, state.ActiveState, state.SubState = found.ID, found.LoadState, found.ActiveState, found.SubState
	u := &unit{client: c, path: found.Path}
	state.Wanted = len(property[[]string](ctx, u, "Unit", "WantedBy")) > 0 || len(property[[]string](ctx, u, "Unit", "RequiredBy")) > 0
	if state.GetActiveState() != "active" && endsByItself(ctx, u, state.GetId()) {
		state.Oneshot = true
		state.Completed = state.GetActiveState() == "inactive" && property[uint64](ctx, u, "Service", "ExecMainExitTimestamp") != 0
	}
	for _, name := range property[[]string](ctx, u, "Unit", "TriggeredBy") {
		if property[string](ctx, c.unit(ctx, name), "Unit", "ActiveState") == "active" {
			state.Triggers = append(state.Triggers, name)
		}
	}
	state.Holders = holders(ctx, u, state.GetId())
	return u, u.err
}

// serviceType returns a service's Type, and "" for any other unit.
func serviceType(ctx context.Context, u *unit, name string) string {
	if !strings.HasSuffix(name, ".service") {
		return ""
	}
	return property[string](ctx, u, "Service", "Type")
}

func endsByItself(ctx context.Context, u *unit, name string) bool {
	return serviceType(ctx, u, name) == "oneshot" && !property[bool](ctx, u, "Service", "RemainAfterExit")
}

func isTemplate(name string) bool {
	return strings.HasSuffix(name[:max(strings.LastIndexByte(name, '.'), 0)], "@")
}
