package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"suil.dev/suil/test/internal/lab"
)

// policies holds the workload in each tool's language.
//
//go:embed policy
var policies embed.FS

//go:embed setup.sh
var setupScript string

// A fleet is a lab with every tool installed, and the workload applied.
type fleet struct {
	*lab.Lab
	// targets are the hosts to converge. Ansible and suild run on one more, the controller.
	targets    []*lab.Host
	controller *lab.Host

	suilctl string
	// dir holds a copy of the policies, and Suil's store.
	dir string
	// server holds the variables that point suilctl at a suild, while one runs.
	server []string
}

func bootFleet(ctx context.Context, hosts int, suilctl string) (_ *fleet, err error) {
	if suilctl, err = filepath.Abs(suilctl); err != nil {
		return nil, err
	}
	l, err := lab.Boot(ctx, hosts+1, lab.Options{Durable: true, Packages: []string{
		"cfengine3", "puppet-agent", "ansible-core", "ansible-mitogen", "python3-apt", "time", "zstd",
		"curl", "htop", "jq", "less", "rsync", "tree",
	}})
	if err != nil {
		return nil, err
	}
	f := &fleet{
		Lab: l, targets: l.Hosts[:hosts], controller: l.Hosts[hosts],
		suilctl: suilctl, dir: filepath.Join(filepath.Dir(l.SSHConfig), "bench"),
	}
	if err := f.prepare(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *fleet) site() string { return filepath.Join(f.dir, "policy", "suil") }

func (f *fleet) prepare() error {
	if err := os.CopyFS(f.dir, policies); err != nil {
		return err
	}
	nodes := filepath.Join(f.site(), "data", "nodes")
	if err := os.Mkdir(nodes, 0o755); err != nil {
		return err
	}
	var inventory, knownHosts, sshConfig strings.Builder
	for _, h := range f.targets {
		fmt.Fprintf(&inventory, "%s ansible_host=%s\n", h.Name, h.Address)
		fmt.Fprintf(&knownHosts, "%s %s\n", h.Address, h.HostKey)
		fmt.Fprintf(&sshConfig, "Host %s\n\tHostName %s\n", h.Name, h.Address)
		if err := os.WriteFile(filepath.Join(nodes, h.Name+".yaml"), []byte("role: bench\n"), 0o644); err != nil {
			return err
		}
	}
	key, err := os.ReadFile(f.Key)
	if err != nil {
		return err
	}
	return errors.Join(
		onEach(f.Hosts, setUp),
		put(f.controller, "/srv/policy/ansible/inventory", inventory.String()),
		put(f.controller, "/root/.ssh/known_hosts", knownHosts.String()),
		put(f.controller, "/root/.ssh/config", sshConfig.String()),
		put(f.controller, "/root/.ssh/id_ed25519", string(key)),
	)
}

func setUp(h *lab.Host) error {
	err := fs.WalkDir(policies, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := policies.ReadFile(path)
		if err != nil {
			return err
		}
		return put(h, "/srv/"+path, string(content))
	})
	if err == nil {
		_, err = h.Try(setupScript)
	}
	return err
}

// converge has Suil apply the workload with so many files.
func (f *fleet) converge(hosts []*lab.Host, files int) error {
	role := fmt.Sprintf("modules: [bench]\nbench: {files: %d}\n", files)
	if err := os.WriteFile(filepath.Join(f.site(), "data", "roles", "bench.yaml"), []byte(role), 0o644); err != nil {
		return err
	}
	return runAll(suil.commands(f, hosts))
}

// executorPeak returns the most memory, in bytes, that any process of a login holds
// while Suil repairs a host. It leaves that host unfit for timing.
func (f *fleet) executorPeak() (int, error) {
	h := f.targets[0]
	_, err := h.Try(`sed -i 's|^|command="/usr/bin/time -f %M -o /run/peak /bin/sh" |' /root/.ssh/authorized_keys`)
	if err := errors.Join(err, drift(h)); err != nil {
		return 0, err
	}
	if err := f.converge([]*lab.Host{h}, usualFiles); err != nil {
		return 0, err
	}
	peak, err := h.Try(`timeout 10 sh -c 'until [ -s /run/peak ]; do sleep 0.1; done'; cat /run/peak`)
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.Atoi(peak)
	return kibibytes << 10, err
}

func (f *fleet) versions(tools []tool) (string, error) {
	packages := []string{"openssh-server"}
	for _, t := range tools {
		if t.debianPackage != "" {
			packages = append(packages, t.debianPackage)
		}
	}
	list, err := f.controller.Try(`dpkg-query --show --showformat='${Package} ${source:Upstream-Version}, ' "$@"`, packages...)
	return strings.TrimSuffix(list, ","), err
}

func put(h *lab.Host, path, content string) error {
	_, err := h.Try(`mkdir -p "$(dirname "$1")"; umask 077; printf %s "$2" >"$1"`, path, content)
	return err
}

func onEach(hosts []*lab.Host, do func(*lab.Host) error) error {
	var all errgroup.Group
	for _, h := range hosts {
		all.Go(func() error {
			if err := do(h); err != nil {
				return fmt.Errorf("%s: %w", h.Name, err)
			}
			return nil
		})
	}
	return all.Wait()
}
