package kernel

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suil.dev/suil/executor/internal/guard"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/linux"
)

const procSys = "/proc/sys/"

// A SysctlObserver answers the SysctlProbes of one exchange from one reading
// of sysctl.d. The zero value is ready.
type SysctlObserver struct {
	assignments map[string][]*executorv1.SysctlAssignment // by path below /proc/sys
}

// Observe answers a SysctlProbe.
func (o *SysctlObserver) Observe(probe *executorv1.SysctlProbe) (*executorv1.SysctlState, error) {
	if o.assignments == nil {
		o.assignments = readAssignments("/etc/sysctl.d", "/run/sysctl.d", "/usr/local/lib/sysctl.d", "/usr/lib/sysctl.d", "/lib/sysctl.d")
	}
	value, err := os.ReadFile(procSys + probe.GetPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &executorv1.SysctlState{Value: value, Assignments: o.assignments[probe.GetPath()]}, nil
}

// readAssignments follows sysctl.d(5): files apply in the order of their names,
// and hide those of the same name in later folders.
func readAssignments(dirs ...string) map[string][]*executorv1.SysctlAssignment {
	files := make(map[string]string)
	for _, dir := range slices.Backward(dirs) {
		paths, _ := filepath.Glob(dir + "/*.conf")
		for _, path := range paths {
			files[filepath.Base(path)] = path
		}
	}
	assignments := make(map[string][]*executorv1.SysctlAssignment)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		// What cannot be read does not apply at boot either.
		file, _ := filepath.EvalSymlinks(files[name])
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(string(text)) {
			// A comment yields a path that nobody asks for.
			if key, value, ok := strings.Cut(line, "="); ok {
				path := linux.SysctlPath(strings.TrimPrefix(strings.TrimSpace(key), "-"))
				assignments[path] = append(assignments[path],
					&executorv1.SysctlAssignment{File: []byte(file), Name: []byte(name), Value: []byte(strings.TrimSpace(value))})
			}
		}
	}
	return assignments
}

// SetSysctl changes a live kernel setting, and records how to undo it.
func SetSysctl(op *executorv1.SetSysctl, journal *guard.Journal) error {
	path := procSys + op.GetPath()
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(op.GetValue()+"\n"), 0); err != nil {
		return fmt.Errorf("the kernel refuses the value: %w", err)
	}
	journal.Add(func(context.Context) error { return os.WriteFile(path, old, 0) })
	return nil
}
