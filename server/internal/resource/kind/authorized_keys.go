package kind

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// By default, sshd reads both of these.
const (
	authorizedKeysFile = ".ssh/authorized_keys"
	secondKeysFile     = ".ssh/authorized_keys2"
)

// AuthorizedKeys is the keys that may log in as a user.
type AuthorizedKeys struct {
	User      string   `attr:"user,key" doc:"The user, whose ~/.ssh/authorized_keys is edited. A link in place of that file or of ~/.ssh is an error."`
	Keys      []string `attr:"keys" doc:"Lines for the file. An entry is known by its key and options, whatever its comment."`
	Exclusive bool     `attr:"exclusive" doc:"Remove every other key, also from ~/.ssh/authorized_keys2. Lines that are not keys stay."`
	Release   bool     `attr:"release" doc:"Remove the keys when the module stops listing any, or stops declaring the resource. With exclusive, Suil marks the file with a comment, to find it again later. If exclusive is then turned off, the mark is removed, and so are the keys that are not listed."`

	// successors are the users who may now have the same home, as after a rename.
	successors []string
	// dropped says that the resource takes back one that the site is known to have declared.
	dropped bool
}

// Validate implements Resource.
func (a *AuthorizedKeys) Validate() error {
	if a.Keys == nil && !a.Release {
		return invalid("keys", "is required")
	}
	for i, key := range a.Keys {
		if key = strings.TrimSpace(key); strings.ContainsAny(key, "\r\n") || keyIdentity(key) == "" {
			return invalid("keys", "item %d is not one SSH public key", i+1).hint("copy the whole line of a .pub file")
		}
	}
	return nil
}

// keyIdentity returns a line's options and key without its comment, or "" if it holds no key.
func keyIdentity(line string) string {
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return ""
	}
	return strings.Join(options, ",") + " " + string(key.Marshal())
}

// Probes implements Resource.
func (a *AuthorizedKeys) Probes() []*executorv1.Probe {
	probes := []*executorv1.Probe{
		userProbe(a.User, false),
		PathProbe(&executorv1.PathProbe{HomeOf: a.User, Path: ".", Follow: true}),
		PathProbe(&executorv1.PathProbe{HomeOf: a.User, Path: ".ssh"}),
		keysProbe(a.User, authorizedKeysFile),
	}
	if !a.onlyReleases() {
		return append(append(probes, keysProbe(a.User, secondKeysFile)), sshdProbes(a.User)...)
	}
	for _, successor := range a.successors {
		probes = append(probes, keysProbe(successor, authorizedKeysFile))
	}
	return probes
}

func keysProbe(user, file string) *executorv1.Probe {
	return PathProbe(&executorv1.PathProbe{HomeOf: user, Path: file, ContentLimit: maxEdited})
}

// keysState is the answers to the probes. If the resource only releases, it has successors in place of second and sshd.
type keysState struct {
	user                    *executorv1.UserState
	home, dir, file, second *executorv1.PathState
	sshd                    *sshdView
	successors              []*executorv1.Observation
}

func (a *AuthorizedKeys) state(seen []*executorv1.Observation) keysState {
	s := keysState{user: seen[0].GetUser(), home: seen[1].GetPath(), dir: seen[2].GetPath(), file: seen[3].GetPath(), sshd: new(sshdView)}
	if a.onlyReleases() {
		s.successors = seen[4:]
	} else {
		s.second, s.sshd = seen[4].GetPath(), newSSHDView(seen[5:])
	}
	return s
}

// Diff implements Resource.
func (a *AuthorizedKeys) Diff(in Input) (Diff, error) {
	d := Diff{Guard: slices.Contains(in.Logins, a.User), Vacant: a.onlyReleases()}
	s := a.state(in.Observed)
	if a.onlyReleases() && !a.releases(s, in.Scope) {
		return d, nil
	}
	if len(a.Keys) > 0 || s.file.GetType() != typeAbsent {
		if err := a.compareFile(&d, s, in); err != nil {
			return d, err
		}
	}
	if a.Exclusive {
		d.Ineffective = a.compareOtherFiles(&d, s)
	}
	if reason := a.refusal(s, d.Changed()); reason != "" && d.Ineffective == nil {
		d.Ineffective = fmt.Errorf("sshd would not use the keys of %s: %s", a.User, reason)
	}
	return d, nil
}

// releases reports whether a resource that lists no keys has any to take back.
func (a *AuthorizedKeys) releases(s keysState, scope *Scope) bool {
	inherited := slices.ContainsFunc(s.successors, func(o *executorv1.Observation) bool { return o.GetPath().GetPath() == s.file.GetPath() })
	// If the account goes, its home stays as it is.
	return a.marked(splitLines(string(s.file.GetContent())), scope.Site, s.file.GetPath()) && !inherited && !declares(scope, ID{"user", a.User}, Absent)
}

// marked reports whether this site marked this very file. It may have done so before it had an id.
func (a *AuthorizedKeys) marked(text lines, site, file string) bool {
	return slices.ContainsFunc(text, func(line string) bool {
		return isMark(line) && !isCopied(line, file) && (siteOf(line) == site || siteOf(line) == "" && a.dropped)
	})
}

func (a *AuthorizedKeys) compareFile(d *Diff, s keysState, in Input) error {
	switch {
	case !s.user.GetExists():
		return noAccount("user", a.User)
	case s.home.GetType() != typeDirectory:
		return missing("the home directory of %s, %s, does not exist", a.User, s.home.GetPath())
	case s.dir.GetType() != typeDirectory && s.dir.GetType() != typeAbsent:
		return inTheWay(s.dir, typeDirectory)
	case len(a.Keys) > 0 && isForeign(s.home, s.user) && s.sshd.distrusts(s.home, s.user) && !in.Scope.Declares(ID{"directory", s.home.GetPath()}):
		// Whatever is in there is someone else's, so it is not taken over.
		return missing("sshd would not use the keys of %s: its home, %s, belongs to uid %d: if its files are the user's, chown them, and otherwise give the user another home",
			a.User, s.home.GetPath(), s.home.GetUid())
	}
	old, err := textOf(s.file)
	if err != nil {
		return err
	}

	owned := func(mode uint32) *executorv1.Metadata {
		return &executorv1.Metadata{Uid: &s.user.Uid, Gid: &s.user.Gid, Mode: &mode}
	}
	if s.dir.GetType() == typeAbsent {
		d.changePath(s.dir, owned(0o700)).Becomes = &executorv1.ChangePath_Directory{Directory: true}
	} else if s.comparePermissions(d, s.dir, 0o700, 0o1) {
		d.changePath(s.dir, owned(0o700))
	}
	var metadata *executorv1.Metadata
	if s.file.GetType() == typeAbsent || s.comparePermissions(d, s.file, privateMode, 0o4) {
		metadata = owned(privateMode)
	}
	if text := a.edit(splitLines(old), in, s.file.GetPath()).String(); text != old {
		d.compareText(s.file, text)
		d.write(s.file, metadata, inline(text))
	} else if metadata != nil {
		d.changePath(s.file, metadata)
	}
	return nil
}

// comparePermissions reports whether sshd would ignore a path, and if so records that the
// user becomes its owner. The user needs access to it, which is one bit of rwx.
func (s keysState) comparePermissions(d *Diff, found *executorv1.PathState, mode Mode, access uint32) bool {
	switch {
	case found.GetUid() == s.user.GetUid():
		access <<= 6
	case found.GetGid() == s.user.GetGid():
		access <<= 3
	}
	// An ACL or another group may let the user in where the mode does not.
	closed := found.GetMode()&access == 0 && s.sshd.has("suil-unreadable")
	if found.GetMode()&0o022 == 0 && !isForeign(found, s.user) && !closed {
		return false
	}
	d.change("permissions",
		fmt.Sprintf("%s is %s, uid %d", found.GetPath(), Mode(found.GetMode()), found.GetUid()),
		fmt.Sprintf("%s, uid %d", mode, s.user.GetUid()))
	return true
}

// compareOtherFiles removes the unlisted keys from the user's second file. It
// returns an error for any further file with such keys, since others may share that.
func (a *AuthorizedKeys) compareOtherFiles(d *Diff, s keysState) error {
	unlisted := a.unlisted()
	editable := s.second.GetHasContent() && s.dir.GetType() == typeDirectory
	if old := string(s.second.GetContent()); editable {
		if text := slices.DeleteFunc(splitLines(old), unlisted).String(); text != old {
			d.compareText(s.second, text)
			d.Changes[len(d.Changes)-1].Attribute = "authorized_keys2"
			d.write(s.second, nil, inline(text))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(s.sshd.others)) {
		edited := editable && path.Clean(file) == path.Join(string(s.user.GetHome()), secondKeysFile)
		if !edited && (s.sshd.truncated || slices.ContainsFunc(s.sshd.others[file], unlisted)) {
			return fmt.Errorf("sshd also takes keys for %s from %s, which has some that are not listed: remove them there", a.User, file)
		}
	}
	return nil
}

// refusal returns why sshd would not let one of the keys log in, or "".
func (a *AuthorizedKeys) refusal(s keysState, changing bool) string {
	if len(a.Keys) == 0 {
		return ""
	}
	if reason := s.sshd.refusal(a.User, s.user.GetUid()); reason != "" {
		return reason
	}
	if s.sshd.distrusts(s.home, s.user) {
		return fmt.Sprintf("others can write to its home, %s, which is %s and belongs to uid %d", s.home.GetPath(), Mode(s.home.GetMode()), s.home.GetUid())
	}
	if s.sshd.has("suil-unreadable") && !changing {
		return fmt.Sprintf("a directory above %s shuts the user out", s.file.GetPath())
	}
	for i, key := range a.Keys {
		if refused := s.sshd.refusesType(key); refused != "" {
			return fmt.Sprintf("item %d is of the type %s, which it does not accept", i+1, refused)
		}
	}
	return ""
}

// unlisted returns a function that reports whether a line is a key that is not wanted.
func (a *AuthorizedKeys) unlisted() func(line string) bool {
	allowed := map[string]bool{"": true}
	for _, key := range a.Keys {
		allowed[keyIdentity(key)] = true
	}
	return func(line string) bool { return !allowed[keyIdentity(line)] }
}

func (a *AuthorizedKeys) edit(text lines, in Input, file string) lines {
	mark := markOf(in.Scope.Site, in.Module, file)
	releasing := a.Release && !a.Exclusive && a.marked(text, in.Scope.Site, file)
	marking := a.Release && a.Exclusive && !slices.ContainsFunc(text, func(line string) bool { return bare(line) == mark })
	if releasing || marking {
		text = slices.DeleteFunc(text, isMark)
	}
	if releasing || a.Exclusive {
		text = slices.DeleteFunc(text, a.unlisted())
	}
	if marking {
		text = slices.Insert(text, 0, mark+text.ending())
	}
	listed := make(map[string]bool)
	for _, line := range text {
		listed[keyIdentity(line)] = true
	}
	for _, key := range a.Keys {
		if id := keyIdentity(key); !listed[id] {
			listed[id] = true
			text = text.add(strings.TrimSpace(key))
		}
	}
	return text
}

// onlyReleases reports whether the resource asks nothing of a file that is not marked.
func (a *AuthorizedKeys) onlyReleases() bool { return a.Release && !a.Exclusive && len(a.Keys) == 0 }

func (a *AuthorizedKeys) after() []ID { return []ID{{"user", a.User}} }
func (*AuthorizedKeys) coauthors()    {}

// trace leaves a marked file to stand for all its keys. In any other, each key is a part.
func (a *AuthorizedKeys) trace(f *footprint) {
	if a.Release && a.Exclusive {
		f.add(traceMarkedKeys, a.User, "", true)
		return
	}
	had := make(map[string]bool)
	for line := range strings.Lines(string(a.state(f.in.Observed).file.GetContent())) {
		had[keyIdentity(line)] = true
	}
	for _, line := range a.Keys {
		key, _, options, _, _ := ssh.ParseAuthorizedKey([]byte(line)) // It was validated.
		name := a.User + ":" + ssh.FingerprintSHA256(key)
		if len(options) > 0 {
			name += ":" + f.Digest(keyIdentity(line))[:8]
		}
		f.addPart(ID{"key", name}, traceKey, a.User, keyIdentity(line), !had[keyIdentity(line)])
	}
}

func (a *AuthorizedKeys) inherits(_ *Applied, t *Trace, s *Succession) bool {
	listed := func(line string) bool { return s.digest(keyIdentity(line)) == t.GetDigest() }
	return t.GetKind() == traceKey && t.GetName() == a.User && (a.Exclusive || slices.ContainsFunc(a.Keys, listed))
}
