package packages

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"strings"

	"suil.dev/suil/executor/internal/image"
	"suil.dev/suil/executor/internal/systemd"
	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// shimDir is beside the package scripts, and so on a file system that lets programs run.
const shimDir = "/var/lib/dpkg/suil-shims"

//go:embed autostart.sh
var shimBody string

// suppressStarts returns a PATH under which Debian's package scripts cannot
// start those of the units that are not running already. In an image they can
// neither start nor stop any. The caller removes shimDir.
//
// The usual way, a policy-rc.d file, would keep blocking services after a crash. Leftover shims are
// harmless, since they are on nobody's PATH.
func suppressStarts(ctx context.Context, units []string) (string, error) {
	stopped, err := stoppedUnits(ctx, units)
	if err != nil || len(stopped) == 0 && !image.Active() {
		return tool.Path, err
	}
	if err := os.MkdirAll(shimDir, 0o755); err != nil {
		return "", err
	}
	for _, name := range []string{"invoke-rc.d", "deb-systemd-invoke"} {
		original, err := tool.Find(name)
		if err != nil && !image.Active() { // An image may get the program in this very transaction.
			continue
		}
		// Neither a unit's name nor a tool's path can hold a quote.
		script := fmt.Sprintf("#!/bin/sh\noriginal='%s'\nstopped=' %s '\n%s", original, strings.Join(stopped, " "), shimBody)
		if image.Active() {
			script = "#!/bin/sh\n"
		}
		if err := os.WriteFile(shimDir+"/"+name, []byte(script), 0o755); err != nil {
			return "", err
		}
	}
	return shimDir + ":" + tool.Path, nil
}

func stoppedUnits(ctx context.Context, units []string) ([]string, error) {
	if !systemd.Running() {
		return nil, nil
	}
	var client systemd.Client
	defer client.Close()
	var stopped []string
	for _, unit := range units {
		state, err := client.Observe(ctx, &executorv1.UnitProbe{Name: unit})
		if err != nil {
			return nil, err
		}
		if state.GetActiveState() != "active" {
			stopped = append(stopped, unit, state.GetId())
		}
	}
	return stopped, nil
}
