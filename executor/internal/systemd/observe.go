package systemd

import (
	"context"
	"errors"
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
	if !isTemplate(probe.GetName()) {
		if err := c.readUnit(ctx, state); err != nil {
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
	if fileState == "enabled" && !isTemplate(state.GetId()) {
		state.Files, err = c.readFiles(ctx, state.GetId())
	}
	return state, err
}

func (c *Client) readFiles(ctx context.Context, name string) (files []*executorv1.UnitFile, err error) {
	u := c.unit(ctx, name)
	for _, path := range append([]string{property[string](ctx, u, "Unit", "FragmentPath")}, property[[]string](ctx, u, "Unit", "DropInPaths")...) {
		content, _ := os.ReadFile(path) // systemd may remember a file that is gone.
		files = append(files, &executorv1.UnitFile{Path: path, Content: content})
	}
	return files, u.err
}

func (c *Client) readUnit(ctx context.Context, state *executorv1.UnitState) error {
	u := c.unit(ctx, state.GetId())
	state.Id = property[string](ctx, u, "Unit", "Id")
	state.LoadState = property[string](ctx, u, "Unit", "LoadState")
	state.ActiveState = property[string](ctx, u, "Unit", "ActiveState")
	state.SubState = property[string](ctx, u, "Unit", "SubState")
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
	return u.err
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
