package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"suil.dev/suil/test/internal/lab"
)

// A tool is one way to bring hosts to the workload's state.
type tool struct {
	name          string
	debianPackage string
	// commands run side by side, and together are one run.
	commands func(*fleet, []*lab.Host) []*exec.Cmd
	// idle says that it changes nothing, and only shows what a login costs.
	idle bool
	// maxHosts, unless it is zero, keeps a slow tool out of the larger cases.
	maxHosts int
}

var suil = tool{name: "Suil", commands: suilctl("apply")}

// suilctl runs a command on the hosts without a question. The last arguments follow their names.
func suilctl(command string, last ...string) func(*fleet, []*lab.Host) []*exec.Cmd {
	return func(f *fleet, hosts []*lab.Host) []*exec.Cmd {
		return []*exec.Cmd{f.suilctlCommand(slices.Concat([]string{command, "--yes"}, names(hosts), last)...)}
	}
}

func (f *fleet) suilctlCommand(args ...string) *exec.Cmd {
	cmd := f.Command(f.suilctl, args...)
	cmd.Dir = f.site()
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.dir, "SUIL_SSH_CONFIG=" + f.SSHConfig}, f.server...)
	return cmd
}

var peers = []tool{
	{name: "ssh", idle: true, commands: overSSH("true")},
	{name: "CFEngine", debianPackage: "cfengine3", commands: overSSH("cf-agent --no-lock")},
	{name: "Puppet", debianPackage: "puppet-agent", commands: overSSH("puppet apply --no-report /srv/policy/puppet/site.pp")},
	{name: "Mitogen", debianPackage: "ansible-mitogen", commands: playbook("mitogen_linear")},
	{name: "Ansible", debianPackage: "ansible-core", commands: playbook("linear"), maxHosts: 1},
}

// overSSH uses the key exchange that Suil does. The default of OpenSSH costs a tenth of a second more.
func overSSH(command string) func(*fleet, []*lab.Host) []*exec.Cmd {
	return func(f *fleet, hosts []*lab.Host) []*exec.Cmd {
		var cmds []*exec.Cmd
		for _, h := range hosts {
			cmds = append(cmds, f.Command("ssh", "-F", f.SSHConfig, "-o", "BatchMode=yes", "-o", "KexAlgorithms=curve25519-sha256", h.Name, command))
		}
		return cmds
	}
}

func playbook(strategy string) func(*fleet, []*lab.Host) []*exec.Cmd {
	const script = `cd /srv/policy/ansible; ANSIBLE_STRATEGY=$1 exec ansible-playbook --limit "$2" site.yml`
	return func(f *fleet, hosts []*lab.Host) []*exec.Cmd {
		return []*exec.Cmd{f.controller.Command(script, strategy, strings.Join(names(hosts), ","))}
	}
}

func names(hosts []*lab.Host) []string {
	var all []string
	for _, h := range hosts {
		all = append(all, h.Name)
	}
	return all
}

// runAll runs commands side by side. CFEngine and Puppet exit with 0 after a failed
// resource, so an error in the output counts too.
func runAll(cmds []*exec.Cmd) error {
	var all errgroup.Group
	for _, cmd := range cmds {
		all.Go(func() error {
			out, err := cmd.CombinedOutput()
			if err != nil {
				return fmt.Errorf("%w\n%s", err, out)
			}
			if strings.Contains(strings.ToLower(string(out)), "error:") {
				return fmt.Errorf("it printed an error:\n%s", out)
			}
			return nil
		})
	}
	return all.Wait()
}
