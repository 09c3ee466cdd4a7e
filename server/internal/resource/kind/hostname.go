package kind

import (
	"regexp"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	hostnameFile = "/etc/hostname"
	// maxHostname is the kernel's limit.
	maxHostname = 64
)

var hostnameForm = regexp.MustCompile(`^[A-Za-z0-9]+(-+[A-Za-z0-9]+|\.[A-Za-z0-9]+)*$`)

// Hostname is the node's host name.
type Hostname struct {
	Name string `attr:"name,key" doc:"The name: letters, digits, hyphens and dots, 64 at most."`
}

// Validate implements Resource.
func (h *Hostname) Validate() error {
	if !hostnameForm.MatchString(h.Name) || len(h.Name) > maxHostname {
		return invalid("name", "%q is not a host name", h.Name).hint("use up to 64 letters, digits, hyphens and dots")
	}
	return nil
}

// Probes implements Resource.
func (*Hostname) Probes() []*executorv1.Probe {
	return []*executorv1.Probe{textProbe(hostnameFile, true), SysctlProbe("kernel/hostname")}
}

// Diff implements Resource.
func (h *Hostname) Diff(in Input) (Diff, error) {
	var d Diff
	if have := squeeze(string(in.Observed[1].GetSysctl().GetValue())); have != h.Name {
		d.change("name", have, h.Name)
		d.do(&executorv1.Operation{Kind: &executorv1.Operation_SetHostname{SetHostname: &executorv1.SetHostname{Name: h.Name}}})
	}
	err := h.compareFile(&d, in.Observed[0].GetPath())
	return d, err
}

func (h *Hostname) compareFile(d *Diff, file *executorv1.PathState) error {
	text, err := textOf(file)
	if err == nil && squeeze(text) != h.Name {
		d.writeText(file, h.Name+"\n", false)
	}
	return err
}

func (*Hostname) paths() []string { return []string{hostnameFile} }
