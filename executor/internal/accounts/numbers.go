package accounts

import (
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"suil.dev/suil/executor/internal/mounts"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	// surveyDepth reaches a home such as /data/disk1/home/ann.
	surveyDepth = 4
	// surveyBudget is the number of paths after which the survey opens no more directories.
	surveyBudget = 50_000
)

// numbers reads the node once for all the accounts that an exchange finds missing.
func (o *Observer) numbers() (*executorv1.Numbers, error) {
	if o.surveyed != nil {
		return o.surveyed, nil
	}
	n := &executorv1.Numbers{UserPaths: make(map[uint32][]byte), GroupPaths: make(map[uint32][]byte)}
	defs, _ := os.ReadFile("/etc/login.defs") // useradd does without it too.
	for line := range strings.Lines(string(defs)) {
		if !strings.HasPrefix(line, "#") {
			n.LoginDefs = append(n.LoginDefs, line...)
		}
	}
	var err error
	if n.Users, err = passwd().names(); err != nil {
		return nil, err
	}
	if n.Groups, err = group().names(); err != nil {
		return nil, err
	}
	local, err := mounts.Local()
	if err != nil {
		return nil, err
	}
	survey(n, local)
	o.surveyed = n
	return n, nil
}

func (d database) names() (map[uint32][]byte, error) {
	entries, err := d.entries()
	names := make(map[uint32][]byte, len(entries))
	for _, fields := range slices.Backward(entries) {
		if id, ok := parseID(fields[2]); ok {
			names[id] = []byte(fields[0])
		}
	}
	return names, err
}

// survey records who owns the paths near the top of the local disks, breadth first.
// It enters only root's directories: what is inside a user's is most likely that user's too.
func survey(n *executorv1.Numbers, local func(string) bool) {
	skipped := []string{"/dev", "/etc", "/proc", "/run", "/sys", "/tmp", "/usr", "/var/tmp"}
	level, seen := []string{"/"}, 0
	for range surveyDepth {
		var next []string
		for _, dir := range level {
			if seen > surveyBudget {
				return
			}
			entries, _ := os.ReadDir(dir) // What cannot be read is left out.
			seen += len(entries)
			for _, entry := range entries {
				p := path.Join(dir, entry.Name())
				if !local(p) || slices.Contains(skipped, p) {
					continue
				}
				info, err := entry.Info()
				if err != nil {
					continue
				}
				stat := info.Sys().(*syscall.Stat_t)
				record(n.UserPaths, stat.Uid, p)
				record(n.GroupPaths, stat.Gid, p)
				if entry.IsDir() && stat.Uid == 0 {
					next = append(next, p)
				}
			}
		}
		level = next
	}
}

func record(paths map[uint32][]byte, id uint32, p string) {
	if paths[id] == nil || path.Dir(p) == "/home" {
		paths[id] = []byte(p)
	}
}
