package kind

// This file has what the kinds do in an image, which has files but no running system.

// DiffImage is r.Diff for an image that is being built. What needs a running
// system is left out, and the diff's AtBoot says so.
func DiffImage(r Resource, in Input) (Diff, error) {
	if r, ok := r.(live); ok {
		return r.diffImage(in)
	}
	return r.Diff(in)
}

// WritesToImage reports whether a resource can leave any of its attributes in an image.
func WritesToImage(r Resource) bool {
	switch r.(type) {
	case *Certificate, *Check:
		return false
	}
	return true
}

// WithoutPassword returns an account without its password, or nil for any other resource. An image
// that leaves out secrets still needs the account, or the machine's first apply might have no way in.
func WithoutPassword(r Resource) Resource {
	u, ok := r.(*User)
	if !ok {
		return nil
	}
	rest := *u
	rest.PasswordHash = ""
	return &rest
}

func (s *Service) diffImage(in Input) (Diff, error) {
	in.Refresh = NoRefresh // Whatever starts at the first boot reads its files then.
	files := Service{Name: s.Name, Enabled: s.Enabled, Masked: s.Masked}
	d, err := files.Diff(in)
	found := in.Observed[0].GetUnit()
	starts := isTrue(s.Enabled) || s.Enabled == nil && !isTrue(s.Masked) && (found.GetFileState() == "enabled" || found.GetWanted())
	switch {
	case err != nil, s.Running == nil:
	case !*s.Running && starts:
		d.note("it is enabled, so the first boot will start it")
	case !*s.Running:
	case found.GetFileState() == "":
		return s.Diff(in) // It says that the unit is missing.
	case starts:
		d.AtBoot = "it starts"
	default:
		d.note("it is not enabled, so the first boot will not start it")
	}
	return d, err
}

func (s *Sysctl) diffImage(in Input) (Diff, error) {
	if s.absent() {
		return s.Diff(in)
	}
	d := Diff{AtBoot: "the kernel takes the value"}
	file, want := in.Observed[0].GetPath(), squeeze(string(*s.Value))
	if _, err := textOf(file); err != nil {
		return d, err
	}
	d.writeText(file, s.line(), in.Sensitive)
	return d, s.checkBoot(want, in)
}

func (h *Hostname) diffImage(in Input) (Diff, error) {
	d := Diff{AtBoot: "the kernel takes the name"}
	err := h.compareFile(&d, in.Observed[0].GetPath())
	return d, err
}

func (m *Mount) diffImage(in Input) (Diff, error) {
	d, err := m.diff(in, func(*Diff, Input, fstabEntry, fstabEntry) error { return nil })
	if !m.absent() {
		d.AtBoot = "it is mounted, over whatever the image has there"
	}
	return d, err
}

func (t *NftTable) diffImage(in Input) (Diff, error) {
	if t.absent() || !in.Observed[1].GetNftTable().GetAvailable() {
		return t.Diff(in)
	}
	d := Diff{AtBoot: "nft checks and loads the table"}
	file := in.Observed[0].GetPath()
	if _, err := textOf(file); err != nil {
		return d, err
	}
	d.writeText(file, t.bootScript(), in.Sensitive)
	err := t.loader().ensure(&d, in.Observed[2:])
	return d, err
}

func (c *Command) diffImage(in Input) (Diff, error) {
	switch {
	case !c.Live:
		return c.Diff(in)
	case c.OnRefresh: // As with a service, the first boot serves.
		return Diff{Certain: true}, nil
	}
	return Diff{Certain: true, Notes: []string{"not run, since it needs a running system"}}, nil
}

// diffImage issues nothing: a key is never replaced, so every machine from the image would have it for good.
func (*Certificate) diffImage(Input) (Diff, error) { //nolint:unparam // It implements live.
	return Diff{Vacant: true, Notes: []string{"left for the machine's first apply, so that it gets a key of its own"}}, nil
}

// diffImage does nothing, since the first boot is the reboot.
func (*Reboot) diffImage(Input) (Diff, error) { return Diff{Certain: true}, nil }

// diffImage keeps only a check that is known to depend on nothing but files.
func (c *Check) diffImage(in Input) (Diff, error) {
	if c.Certificate != "" || c.Reads != nil {
		return c.Diff(in)
	}
	return Diff{Certain: true, Notes: []string{"not checked, since it may need a running system"}}, nil
}
