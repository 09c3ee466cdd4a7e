package kind

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const fstabFile = "/etc/fstab"

var fileSystemType = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)

// Mount is a mounted file system, and its line in /etc/fstab.
type Mount struct {
	Path    string  `attr:"path,key" doc:"The mount point, which is made if it is missing."`
	Source  string  `attr:"source" doc:"The device, UUID=..., LABEL=..., share or directory. Required unless /etc/fstab has the mount."`
	Type    string  `attr:"type" doc:"The file system's type. A new mount without one is auto."`
	Options Options `attr:"options" doc:"The mount options."`
	State   State   `attr:"state,meta" doc:"present (the default) or absent. Absent unmounts it, and leaves the mount point."`
}

// Validate implements Resource.
func (m *Mount) Validate() error {
	blank := func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) }
	switch {
	case strings.ContainsFunc(m.Source, unicode.IsControl) || strings.HasPrefix(m.Source, "#"):
		return invalid("source", `must be a single line that does not start with "#"`)
	case m.Type == "swap" || m.Type != "" && !fileSystemType.MatchString(m.Type):
		return invalid("type", "%q is not a type of file system that can be mounted", m.Type)
	case slices.ContainsFunc(m.Options, func(o string) bool { return o == "" || strings.ContainsFunc(o, blank) }):
		return invalid("options", "must not be empty or hold white space")
	}
	return cmp.Or(validatePath("path", m.Path), m.State.validate())
}

// Probes implements Resource.
func (m *Mount) Probes() []*executorv1.Probe {
	probe := &executorv1.MountProbe{Path: m.Path, Source: m.Source}
	probes := []*executorv1.Probe{textProbe(fstabFile, true), {Kind: &executorv1.Probe_Mount{Mount: probe}}}
	if owner := mountOptions(m.Options).owner(); owner != (Ownership{}) {
		probes = append(probes, owner.probe())
	}
	return probes
}

// Diff implements Resource.
func (m *Mount) Diff(in Input) (Diff, error) { return m.diff(in, m.compareLive) }

func (m *Mount) diff(in Input, compareLive func(d *Diff, in Input, old, want fstabEntry) error) (Diff, error) {
	// A mount on the login's home hides its keys.
	d := Diff{Guard: slices.Contains(in.Logins, path.Base(m.Path))}
	file, found := in.Observed[0].GetPath(), in.Observed[1].GetMount()
	text, err := textOf(file)
	if err != nil {
		return d, err
	}
	table := fstab(splitLines(text))
	old := table.find(m.Path)
	d.Parts = map[string]string{file.GetPath(): table.linesFor(m.Path)}

	if m.absent() {
		if found.GetMount() != nil {
			d.change("mounted", "true", "false")
			d.runTool(m.unmount(), m.mountAgain(found.GetMount(), old))
		}
		table = table.without(m.Path)
	} else {
		want := m.entry(old)
		if want.source == "" {
			return d, missing("%s has no line for %s, so source is required", fstabFile, m.Path)
		}
		if err := compareLive(&d, in, old, want); err != nil {
			return d, err
		}
		table = table.with(want)
	}
	if d.Changed() {
		d.Effect = Unbounded
	}
	// This comes last, so that a mount that fails cannot stop the next boot.
	if edited := lines(table).String(); edited != text {
		d.writeText(file, edited, false)
	}
	return d, nil
}

// entry returns the wanted line, which keeps what the old one had and the resource leaves out.
func (m *Mount) entry(old fstabEntry) fstabEntry {
	want := fstabEntry{
		source:  cmp.Or(m.Source, old.source),
		path:    m.Path,
		fsType:  cmp.Or(m.Type, old.fsType, "auto"),
		options: cmp.Or(old.options, "defaults"),
		rest:    cmp.Or(old.rest, "0 0"),
	}
	if m.Options != nil {
		want.options = cmp.Or(strings.Join(m.Options, ","), "defaults")
	}
	return want
}

func (m *Mount) compareLive(d *Diff, in Input, old, want fstabEntry) error {
	found := in.Observed[1].GetMount()
	live, options := found.GetMount(), splitOptions(want.options)
	mount := &executorv1.Run{Command: m.mount(want.source, want.fsType, append(options, "X-mount.mkdir")), Undo: []*executorv1.Command{m.unmount()}}
	switch liveType := string(live.GetType()); {
	case live == nil:
		d.change("mounted", "false", "true")
		d.run(mount)
		return nil
	case liveType == "autofs" && options.has("x-systemd.automount"):
		return nil
	case m.Source != "" && !found.GetSameSource():
		d.change("source", string(live.GetSource()), want.source)
		m.try(d, live, old, want)
	case m.Type != "" && !options.binds() && !sameFileSystem(liveType, m.Type):
		d.change("type", liveType, m.Type)
		if inMemory(live) { // A device cannot be mounted as two types at once.
			m.try(d, live, old, want)
		}
	default:
		return m.compareOptions(d, in, old, want)
	}
	mount.OnFailure = m.mountAgain(live, old)
	d.runTool(m.unmount(), mount.GetOnFailure())
	d.run(mount)
	return nil
}

// try mounts the new file system on top of the old one for a moment, if the
// old one could not be mounted again as it is should the new one fail.
func (m *Mount) try(d *Diff, live *executorv1.Mount, old, want fstabEntry) {
	if old.source == "" || inMemory(live) && !splitOptions(old.options).binds() {
		d.runTool(m.mount(want.source, want.fsType, splitOptions(want.options).shallow()))
		d.runTool(toolCall("umount", "--lazy", "--", m.Path))
	}
}

// inMemory reports whether a file system loses its files when it is unmounted.
func inMemory(live *executorv1.Mount) bool {
	return string(live.GetType()) == "tmpfs" || string(live.GetType()) == "ramfs"
}

func (m *Mount) compareOptions(d *Diff, in Input, old, want fstabEntry) error {
	if m.Options == nil {
		return nil
	}
	live, options := in.Observed[1].GetMount().GetMount(), splitOptions(want.options)
	have, owner := liveOptions(live), in.Observed[len(in.Observed)-1].GetOwner()
	unmet := options.withNumbers(owner).unmet(have, string(live.GetType()))
	switch {
	case unmet != "" && in.Verifying:
		return fmt.Errorf("the option %s did not take effect: if a remount cannot change it, unmount %s and apply again, or reboot", unmet, m.Path)
	case unmet != "", old.options != "" && old.options != want.options:
		d.change("options", strings.Join(have, ","), want.options)
		d.runTool(m.mount(want.source, want.fsType, options.remount()), m.mount(want.source, want.fsType, have.remount()))
	}
	return nil
}

// mount names both source and target, so that mount(8) takes nothing from /etc/fstab.
func (m *Mount) mount(source, fsType string, options mountOptions) *executorv1.Command {
	return toolCall("mount", "--types", fsType, "--options", cmp.Or(strings.Join(options.strict(), ","), "defaults"), "--source", source, "--target", m.Path)
}

func (m *Mount) unmount() *executorv1.Command { return toolCall("umount", "--", m.Path) }

// mountAgain returns the command that brings a live mount back. It prefers the mount's old line
// where the kernel shows too little: a bind mount's folder, a loop device's image or a share's credentials.
func (m *Mount) mountAgain(live *executorv1.Mount, old fstabEntry) *executorv1.Command {
	source, options := string(live.GetSource()), splitOptions(old.options)
	if options.binds() || old.source != "" && (strings.HasPrefix(source, "/dev/loop") || old.source == source && old.fsType == string(live.GetType())) {
		return m.mount(old.source, old.fsType, options)
	}
	return m.mount(source, string(live.GetType()), liveOptions(live))
}

// sameFileSystem allows for the kernel's own names: nfs4 for nfs, fuseblk for ntfs.
func sameFileSystem(live, want string) bool {
	return want == "auto" || strings.HasPrefix(live, "fuse") || strings.TrimRight(live, "34") == want || live == want
}

func (m *Mount) after() []ID {
	ids := append(containers(m.Path), ID{"file", fstabFile})
	if strings.HasPrefix(m.Source, "/") && m.Source != m.Path {
		ids = append(ids, ID{"directory", m.Source}, ID{"file", m.Source}, ID{"mount", m.Source})
	}
	return ids
}

func (*Mount) shares(other Resource) bool {
	_, mount := other.(*Mount)
	return mount || new(Edit).coexists(other)
}

func (*Mount) paths() []string { return []string{fstabFile} }
func (m *Mount) absent() bool  { return m.State == Absent }
func (m *Mount) guarded() bool { return controlsLogin(m.Path) }
