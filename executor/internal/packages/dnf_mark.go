package packages

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"suil.dev/suil/internal/fault"
)

func (d *dnf) mark(ctx context.Context, how marking, names []string, out io.Writer) error {
	verb := [...][]string{markHeld: {"versionlock", "add"}, markReleased: {"versionlock", "delete"}, markManual: {"mark", "install"}}[how]
	switch {
	case d.five && how == markManual:
		verb = []string{"mark", "user"}
	case !d.five && how != markManual:
		if _, err := os.Stat("/etc/dnf/plugins/versionlock.conf"); err != nil {
			return fault.Errorf("dnf cannot hold a package without its versionlock plugin").
				Hint("install python3-dnf-plugin-versionlock in an earlier step")
		}
	}
	return d.run(ctx, out, append(append(verb, "--"), names...)...)
}

func (d *dnf) isHeld(name string) (bool, error) {
	path, holds := "/etc/dnf/plugins/versionlock.list", listHolds
	if d.five {
		path, holds = "/etc/dnf/versionlock.toml", tomlHolds
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("read the held packages: %w", err)
	}
	return holds(string(text), name), nil
}

// listHolds looks for a line "name-epoch:version-release.*" of dnf 4's.
func listHolds(text, name string) bool {
	for line := range strings.Lines(text) {
		rest, ok := strings.CutPrefix(line, name+"-")
		epoch, _, _ := strings.Cut(rest, ":")
		if _, err := strconv.Atoi(epoch); ok && err == nil {
			return true
		}
	}
	return false
}

// tomlHolds looks for an entry of dnf 5's that ties the package to a version. One that only excludes a version is no hold.
func tomlHolds(text, name string) bool {
	plain := strings.NewReplacer(" ", "", "\t", "", "'", `"`).Replace(text)
	for entry := range strings.SplitSeq(plain, "[[packages]]") {
		if strings.Contains(entry, "\nname=\""+name+`"`) && strings.Contains(entry, `comparator="="`) {
			return true
		}
	}
	return false
}
