package kind

import (
	"io/fs"
	"regexp"
	"strings"
	"unicode"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/linux"
)

var sysctlKey = regexp.MustCompile(`^[a-z][a-z0-9_]*[./][A-Za-z0-9_./:@+-]+$`)

// Sysctl is a kernel setting.
type Sysctl struct {
	Key      string `attr:"key,key" doc:"The setting, such as net.ipv4.ip_forward."`
	Value    *Word  `attr:"value" doc:"Its value, now and at boot. Any run of white space equals any other."`
	Optional bool   `attr:"optional,meta" doc:"Whether to do nothing if the kernel has no such setting, as for IPv6 on a node without it."`
	State    State  `attr:"state,meta" doc:"present (the default) or absent. Absent removes what sets it at boot, and leaves the live value."`
}

// Validate implements Resource.
func (s *Sysctl) Validate() error {
	switch {
	case !sysctlKey.MatchString(s.Key) || !fs.ValidPath(linux.SysctlPath(s.Key)):
		return invalid("key", "%q is not the name of a kernel setting", s.Key)
	case s.Value == nil && !s.absent():
		return invalid("value", "is required")
	case s.Value != nil && strings.ContainsFunc(string(*s.Value), func(r rune) bool { return r != '\t' && unicode.IsControl(r) }):
		return invalid("value", "must be a single line")
	case s.Value != nil && strings.HasSuffix(string(*s.Value), `\`):
		return invalid("value", "must not end in a backslash")
	}
	return s.State.validate()
}

// Probes implements Resource.
func (s *Sysctl) Probes() []*executorv1.Probe {
	probes := []*executorv1.Probe{textProbe(s.file(), false), SysctlProbe(s.path())}
	for _, leader := range s.leaders() {
		probes = append(probes, SysctlProbe(leader))
	}
	return probes
}

// Diff implements Resource.
func (s *Sysctl) Diff(in Input) (Diff, error) {
	var d Diff
	file, found := in.Observed[0].GetPath(), in.Observed[1].GetSysctl()
	if _, err := textOf(file); err != nil {
		return d, err
	}
	if s.absent() {
		d.remove(file)
		return d, nil
	}
	if found.Value == nil && s.Optional {
		d.Vacant = true
		return d, nil
	} else if found.Value == nil {
		err := missing("the kernel has no setting %s: is its module loaded?", s.Key)
		return d, mendedBy(err, changeOfKind("package", "service", "nft_table"), loadsKernelModule)
	}

	want := squeeze(string(*s.Value))
	if err := s.checkBoot(want, in); err != nil {
		return d, err
	}

	// The kernel goes first, so that a value it refuses is not kept for the next boot.
	if have := s.liveValue(in); have != want {
		d.change("value", have, want)
		d.Effect = Wide // One setting can change others, as ip_forward does.
		op := &executorv1.SetSysctl{Path: s.path(), Value: want}
		d.do(&executorv1.Operation{Kind: &executorv1.Operation_SetSysctl{SetSysctl: op}})
	}
	d.writeText(file, s.line(), in.Sensitive)
	return d, nil
}

// line returns the content of the setting's file.
func (s *Sysctl) line() string { return s.Key + " = " + squeeze(string(*s.Value)) + "\n" }

// squeeze trims text, and turns each run of white space into one space.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// path returns the setting's path below /proc/sys.
func (s *Sysctl) path() string { return linux.SysctlPath(s.Key) }

func (s *Sysctl) file() string { return "/etc/sysctl.d/" + s.fileName() }

func (s *Sysctl) after() []ID {
	ids := append(containers(s.file()), ID{"file", "/etc/sysctl.conf"})
	for _, leader := range s.leaders() {
		ids = append(ids, ID{"sysctl", leader}, ID{"sysctl", dotted(leader)})
	}
	return ids
}

func (s *Sysctl) paths() []string { return []string{s.file()} }
func (s *Sysctl) absent() bool    { return s.State == Absent }

// loadsKernelModule is a call of modprobe, as the built-in module system makes.
func loadsKernelModule(c Change) bool {
	command, ok := c.Resource.(*Command)
	return ok && command.Run[0] == "modprobe"
}
