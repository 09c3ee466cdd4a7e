package kind

import (
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// This file wraps the executor's questions as probes, for the kinds and for all else that asks a node.

// FactsProbe asks for the node's facts.
func FactsProbe() *executorv1.Probe {
	return &executorv1.Probe{Kind: &executorv1.Probe_Facts{Facts: new(executorv1.FactsProbe)}}
}

// PathProbe asks what is at a path.
func PathProbe(p *executorv1.PathProbe) *executorv1.Probe {
	return &executorv1.Probe{Kind: &executorv1.Probe_Path{Path: p}}
}

// GlobProbe asks which paths match a pattern.
func GlobProbe(pattern string) *executorv1.Probe {
	return &executorv1.Probe{Kind: &executorv1.Probe_Glob{Glob: &executorv1.GlobProbe{Pattern: pattern}}}
}

// CommandProbe asks what a command prints, and how it ends. The command must change nothing.
func CommandProbe(c *executorv1.Command) *executorv1.Probe {
	return &executorv1.Probe{Kind: &executorv1.Probe_Command{Command: c}}
}

// Script returns the command that runs one of Suil's own scripts, for up to a minute. Its arguments start at $0.
func Script(text string, args ...string) *executorv1.Command {
	return &executorv1.Command{Argv: append([]string{"/bin/sh", "-c", text}, args...), TimeoutNanoseconds: int64(time.Minute)}
}

// scriptProbe asks what a [Script] prints.
func scriptProbe(text string, args ...string) *executorv1.Probe {
	return CommandProbe(Script(text, args...))
}

// PackageProbe asks about one package.
func PackageProbe(p *executorv1.PackageProbe) *executorv1.Probe {
	return &executorv1.Probe{Kind: &executorv1.Probe_Package{Package: p}}
}

// UnitProbe asks about a systemd unit.
func UnitProbe(name string) *executorv1.Probe {
	return &executorv1.Probe{Kind: &executorv1.Probe_Unit{Unit: &executorv1.UnitProbe{Name: name}}}
}

// SysctlProbe asks about a kernel setting, by its path below /proc/sys.
func SysctlProbe(setting string) *executorv1.Probe {
	return &executorv1.Probe{Kind: &executorv1.Probe_Sysctl{Sysctl: &executorv1.SysctlProbe{Path: setting}}}
}

func transactionProbe(op *executorv1.ChangePackages) *executorv1.Probe {
	return &executorv1.Probe{Kind: &executorv1.Probe_Transaction{Transaction: op}}
}

func userProbe(name string, password bool) *executorv1.Probe {
	return &executorv1.Probe{Kind: &executorv1.Probe_User{User: &executorv1.UserProbe{Name: name, Password: password}}}
}

func groupProbe(name string) *executorv1.Probe {
	return &executorv1.Probe{Kind: &executorv1.Probe_Group{Group: &executorv1.GroupProbe{Name: name}}}
}
