package systemd

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// observeOffline answers a UnitProbe in an image, where a unit is only its files.
func observeOffline(ctx context.Context, name string) (*executorv1.UnitState, error) {
	state := &executorv1.UnitState{Id: name, LoadState: "not-found", ActiveState: "inactive"}
	files := append(findUnitFiles(name), findUnitFiles(templateOf(name))...)
	if len(files) > 0 {
		if file, _ := filepath.EvalSymlinks(files[0]); InSearchPath(file) && !strings.Contains(name, "@") {
			state.Id = filepath.Base(file) // It may be an alias.
		}
	}
	state.Links = readLinks()[state.GetId()]
	state.Wanted = len(findUnitFiles("*.wants/"+state.GetId())) > 0 || len(findUnitFiles("*.requires/"+state.GetId())) > 0
	if _, err := os.Stat("/etc/init.d/" + strings.TrimSuffix(name, ".service")); err != nil && len(files) == 0 {
		return state, nil
	}
	// Its status says only whether the unit is enabled.
	said, err := tool.Command("systemctl", "is-enabled", "--", state.GetId()).Output(ctx)
	if state.FileState = strings.TrimSpace(string(said)); state.GetFileState() == "" {
		return nil, err
	}
	return state, nil
}

// findUnitFiles returns the paths that match a pattern in the folders of units, the foremost first.
func findUnitFiles(pattern string) (paths []string) {
	for _, root := range searchRoots {
		found, _ := filepath.Glob(root + "/systemd/system/" + strings.ReplaceAll(pattern, `\`, `\\`))
		paths = append(paths, found...)
	}
	return paths
}
