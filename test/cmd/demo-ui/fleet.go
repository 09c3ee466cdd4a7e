package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"suil.dev/suil/internal/testkit/loopback"
)

//go:embed files
var embedded embed.FS

// The nodes that have a part in the story.
const (
	driftingNode = "stage-db-01" // Drift in production would break the plan that waits.
	oddNode      = "web-04"
	drainedNode  = "web-07"
	pausedNode   = "db-02"
	auditedNode  = "worker-01"
	failingNode  = "worker-02"
	silentNode   = "worker-03"
)

var groups = []struct {
	prefix, role, env string
	size              int
}{
	{"stage-lb", "balancer", "staging", 1},
	{"stage-db", "db", "staging", 1},
	{"stage-web", "web", "staging", 2},
	{"lb", "balancer", "prod", 1},
	{"db", "db", "prod", 2},
	{"web", "web", "prod", 8},
	{"worker", "worker", "prod", 3},
}

// schedules are quicker than the site's, so that these nodes show their state soon.
var schedules = map[string]string{
	driftingNode: "{interval: 15s}",
	auditedNode:  "{interval: 20s, mode: monitor}",
	failingNode:  "{interval: 20s}",
	silentNode:   "{interval: 15s}",
}

const nodeFile = `role: %s
labels: {env: %s, zone: %s}
vars: {home: %q}
deployment: {ssh_port: %d, ssh_host_key: %q}
`

// A demo is a server and its nodes. Its folder holds the site, the server's state and a home for each node.
type demo struct {
	dir, bin string
	nodes    map[string]*loopback.Node
	address  string
	tokens   map[string]string // by their holders' names
	programs []*exec.Cmd       // those that run until the demo ends
}

func (d *demo) path(elements ...string) string {
	return filepath.Join(d.dir, filepath.Join(elements...))
}

func (d *demo) write(path, content string) error {
	return os.WriteFile(d.path(path), []byte(content), 0o644)
}

// sharedHome is where every node sees its own home, so that equal changes have equal paths.
const sharedHome = "/srv"

// mountHome is a wrapper that puts $HOME there, in namespaces that end with the command.
var mountHome = []string{"unshare", "--map-root-user", "--mount", "sh", "-c", `mount --bind "$HOME" "$0" && test -d "$HOME" && exec "$@"`, sharedHome}

func (d *demo) startNodes(ctx context.Context) error {
	files, err := fs.Sub(embedded, "files")
	if err != nil {
		return err
	}
	if err := errors.Join(os.CopyFS(d.dir, files), os.Mkdir(d.path("site/data/nodes"), 0o755), os.Mkdir(d.path("keys"), 0o700)); err != nil {
		return err
	}
	key, err := loopback.NewKey(d.path("keys/key"))
	if err != nil {
		return err
	}
	wrapper := mountHome
	if d.command(ctx, wrapper[0], slices.Concat(wrapper[1:], []string{"true"})...).Run() != nil {
		fmt.Println("This machine allows no user namespaces, so each node's files have paths of their own, and fewer changes are grouped.")
		wrapper = nil
	}
	d.nodes = map[string]*loopback.Node{}
	for _, g := range groups {
		for i := range g.size {
			name := fmt.Sprintf("%s-%02d", g.prefix, i+1)
			if err := os.Mkdir(d.path(name), 0o755); err != nil {
				return err
			}
			node, err := loopback.Start(d.path(name), key, wrapper...)
			if err != nil {
				return err
			}
			d.nodes[name] = node
			home := sharedHome
			if wrapper == nil {
				home = d.path(name)
			}
			data := fmt.Sprintf(nodeFile, g.role, g.env, []string{"east", "west"}[i%2], home, node.Port, node.HostKey)
			if schedule, ok := schedules[name]; ok {
				data += "schedule: " + schedule + "\n"
			}
			if err := d.write("site/data/nodes/"+name+".yaml", data); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *demo) close() error {
	for _, program := range d.programs {
		_ = program.Process.Signal(syscall.SIGTERM) // It may have ended already.
	}
	for _, node := range d.nodes {
		node.Close()
	}
	for _, program := range d.programs {
		_ = program.Wait()
	}
	return os.RemoveAll(d.dir)
}
