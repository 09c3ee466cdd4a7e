// Demo converges a few throwaway nodes on loopback, over real SSH and through the real
// executor. It needs no root, and touches nothing outside a temporary folder.
package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"suil.dev/suil/internal/testkit/loopback"
	"suil.dev/suil/internal/testkit/testbin"
)

//go:embed site
var embedded embed.FS

// The exit statuses of suilctl with --detailed-exitcodes.
const (
	noChanges = 0
	changes   = 2
)

const nodeFile = `role: %s
vars: {home: %q, address: %s}
deployment: {ssh_port: %d, ssh_host_key: %q}
`

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() error {
	if runtime.GOOS != "linux" {
		return errors.New("the demo's nodes are this machine, and nodes must run Linux")
	}
	fmt.Println("Building suilctl and the executor...")
	bin, err := testbin.Build(testbin.Suilctl, testbin.SuilExecutor)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	dir, err := os.MkdirTemp("", "suil-demo-")
	if err != nil {
		return err
	}
	d := &demo{dir: dir, program: filepath.Join(bin, testbin.Suilctl)}
	defer d.close()
	if err := d.setUp(); err != nil {
		return err
	}
	return d.perform(ctx)
}

type demo struct {
	dir     string
	program string
	nodes   []*loopback.Node
}

func (d *demo) setUp() error {
	site, err := fs.Sub(embedded, "site")
	if err != nil {
		return err
	}
	nodesDir := filepath.Join(d.dir, "site", "data", "nodes")
	if err := errors.Join(os.CopyFS(filepath.Join(d.dir, "site"), site), os.Mkdir(nodesDir, 0o755)); err != nil {
		return err
	}
	key, err := loopback.NewKey(filepath.Join(d.dir, "key"))
	if err != nil {
		return err
	}
	for _, name := range []string{"db1", "web1", "web2"} {
		home := filepath.Join(d.dir, name)
		if err := os.Mkdir(home, 0o755); err != nil {
			return err
		}
		node, err := loopback.Start(home, key)
		if err != nil {
			return err
		}
		d.nodes = append(d.nodes, node)
		role := strings.TrimRight(name, "12")
		data := fmt.Appendf(nil, nodeFile, role, home, name+".example", node.Port, node.HostKey)
		if err := os.WriteFile(filepath.Join(nodesDir, name+".yaml"), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) perform(ctx context.Context) error {
	if err := d.suilctl(ctx, "Three empty nodes are listening. A plan shows what would change.", changes, "plan"); err != nil {
		return err
	}
	if err := d.suilctl(ctx, "An apply changes it.", changes, "apply", "--yes"); err != nil {
		return err
	}
	if err := d.suilctl(ctx, "A second apply finds nothing to do.", noChanges, "apply", "--yes"); err != nil {
		return err
	}

	settings := filepath.Join(d.dir, "web2", "app", "app.conf")
	converged, err := os.ReadFile(settings)
	if err != nil {
		return err
	}
	if err := os.WriteFile(settings, bytes.Replace(converged, []byte("workers = 4"), []byte("workers = 99"), 1), 0); err != nil {
		return err
	}
	if err := d.suilctl(ctx, "Someone edits a file on web2. The next apply repairs it.", changes, "apply", "--yes"); err != nil {
		return err
	}
	if repaired, err := os.ReadFile(settings); err != nil || !bytes.Equal(repaired, converged) {
		return errors.Join(fmt.Errorf("%s was not repaired", settings), err)
	}
	fmt.Println("\nThe file is as it was. Removing the nodes.")
	return nil
}

// suilctl introduces a command, runs it, and checks its exit status.
func (d *demo) suilctl(ctx context.Context, caption string, want int, args ...string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	fmt.Printf("\n# %s\n$ suilctl %s\n", caption, strings.Join(args, " "))
	cmd := exec.Command(d.program, append(args, "--detailed-exitcodes")...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(d.dir, "site"), os.Stdout, os.Stderr
	// None of the user's own settings, saved logins or keys has any part in this.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "SUIL_") })
	cmd.Env = append(cmd.Env, "HOME="+d.dir, "XDG_CONFIG_HOME="+d.dir, "SUIL_SSH_CONFIG=none", "SSH_AUTH_SOCK=")
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	if got := cmd.ProcessState.ExitCode(); got != want {
		return fmt.Errorf("suilctl %s exited with %d, not %d", args[0], got, want)
	}
	return nil
}

func (d *demo) close() {
	for _, node := range d.nodes {
		node.Close()
	}
	os.RemoveAll(d.dir)
}
