package kind

import (
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func mountTableProbe() *executorv1.Probe { return textProbe("/proc/self/mountinfo", true) }

// A diskPath is a path within one file system, which is the same wherever that is mounted.
type diskPath struct{ device, path string }

// mountTable tells the other names that bind mounts give to a path.
type mountTable struct {
	// shown holds what each mount point shows, and points is its inverse.
	shown  map[string]diskPath
	points map[diskPath][]string
}

// parseMountTable reads proc_pid_mountinfo(5), in which a later mount hides an earlier one.
func parseMountTable(text string) mountTable {
	t := mountTable{shown: make(map[string]diskPath), points: make(map[diskPath][]string)}
	for line := range strings.Lines(text) {
		if fields := strings.Split(line, " "); len(fields) > 4 {
			point, root := unescapeMountField(fields[4]), diskPath{fields[2], unescapeMountField(fields[3])}
			t.shown[point], t.points[root] = root, append(t.points[root], point)
		}
	}
	return t
}

// upward returns a clean, absolute path and every directory above it, the root included.
func upward(p string) []string {
	return slices.Compact(append(slices.AppendSeq([]string{p}, Parents(p)), "/"))
}

// locate returns where an entry is stored. A mount point is an entry of the file system below it.
func (t mountTable) locate(p string) diskPath {
	for _, point := range upward(path.Dir(p)) {
		if root, ok := t.shown[point]; ok {
			return diskPath{root.device, path.Join(root.path, strings.TrimPrefix(p, point))}
		}
	}
	return diskPath{path: p}
}

// names returns a resolved path and every other that leads to the same entry, sorted.
func (t mountTable) names(p string) []string {
	names, stored := []string{p}, t.locate(p)
	for _, root := range upward(path.Dir(stored.path)) {
		for _, point := range t.points[diskPath{stored.device, root}] {
			if name := path.Join(point, strings.TrimPrefix(stored.path, root)); name != p && t.locate(name) == stored {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}
