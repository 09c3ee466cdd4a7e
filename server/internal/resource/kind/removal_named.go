package kind

import (
	"io"
	"path"
	"reflect"
	"regexp"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// This file keeps a prune from taking away a path that the text of something which stays still names.

const (
	// maxSearched is the size of the largest file that is searched for paths, and
	// maxSearchedInAll the most that is read from the node for one resource.
	maxSearched      = 1 << 20
	maxSearchedInAll = 16 << 20
)

// quoting is a remover whose thing has text, which its own probes read.
type quoting interface{ text(Input) string }

func (t textRemover) text(in Input) string {
	if text, first, last := t.find(in); first >= 0 {
		return text[first : last+1].String()
	}
	return ""
}

func (s settingRemover) text(in Input) string {
	if key, ok := tracedKey(s.trace); ok && s.trace.GetKind() == traceSetting {
		return strings.Join(findIn(in.Observed[0].GetPath().GetContent(), key).Written, "\n")
	}
	return ""
}

func (m mountRemover) text(in Input) string { return m.line(in) }

func (f fileRemover) text(in Input) string {
	return linkText(f.name(), in.Observed[0].GetPath().GetTarget())
}

// linkText returns a link's target as an absolute path.
func linkText(link, target string) string {
	if target == "" || path.IsAbs(target) {
		return target
	}
	return path.Join(path.Dir(link), target)
}

// Search looks in texts for the paths that some removals would take away, and spares those that it finds.
type Search struct {
	departures *Departures
	// sought holds the traces that would go, by each of their names. None is longer than longest.
	sought  map[string]*Trace
	longest int
	// Spared says that it has found a path, so the verdicts are out of date.
	Spared bool
}

// Search returns a search for what the verdicts remove, or nil if they remove no path that may stay.
func (d *Departures) Search(verdicts []Verdict) *Search {
	s := &Search{departures: d, sought: make(map[string]*Trace)}
	for _, v := range verdicts {
		for name, t := range v.going {
			s.sought[name], s.longest = t, max(s.longest, len(name))
		}
	}
	if len(s.sought) == 0 {
		return nil
	}
	return s
}

// Catalog searches the attributes of the catalogue's resources. It reads their sources only in a run that prunes.
func (s *Search) Catalog() {
	for _, d := range s.departures.scope.all {
		k, known := Lookup(d.ID.Kind)
		r := reflect.Indirect(reflect.ValueOf(d.Resource))
		if !known || r.Type() != k.goType || isAbsent(d.Resource) {
			continue
		}
		if link, ok := d.Resource.(*Symlink); ok {
			s.text(d.ID, linkText(link.Path, link.Target))
		}
		for _, a := range k.Attributes {
			if a.Name != "path" && a.Name != "exclude" && a.Name != "match" { // The resource does not need what these name.
				s.value(d.ID, r.FieldByIndex(a.index))
			}
		}
	}
}

// value searches all the text of an attribute.
func (s *Search) value(by ID, v reflect.Value) {
	if blob, ok := reflect.TypeAssert[*Blob](v); ok {
		s.blob(by, blob)
		return
	} else if folder, ok := reflect.TypeAssert[*Folder](v); ok && folder != nil {
		for _, m := range folder.members {
			s.blob(by, m.Content)
		}
		return
	}
	switch v.Kind() {
	case reflect.String:
		s.text(by, v.String())
	case reflect.Pointer:
		if !v.IsNil() {
			s.value(by, v.Elem())
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			s.value(by, item)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() {
				s.value(by, v.Field(i))
			}
		}
	default:
	}
}

// blob passes over a source that cannot be read, which fails its own resource when it is needed.
func (s *Search) blob(by ID, b *Blob) {
	if !s.departures.Pruning || b == nil || b.Open == nil || b.Size > maxSearched {
		return
	}
	if source, err := b.Open(); err == nil {
		defer source.Close()
		content, _ := io.ReadAll(source)
		s.text(by, string(content))
	}
}

// Probes asks for the content of the files that a verdict leaves, in a run that prunes.
func (s *Search) Probes(v Verdict) (probes []*executorv1.Probe) {
	if !s.departures.Pruning {
		return nil
	}
	for _, name := range v.stayingFiles {
		probe := &executorv1.PathProbe{Path: name, ContentLimit: min(maxSearched, maxSearchedInAll/int64(len(v.stayingFiles)))}
		probes = append(probes, PathProbe(probe))
	}
	return probes
}

// Leftover searches what a verdict leaves of a resource. files answers its Probes.
func (s *Search) Leftover(id ID, v Verdict, files []*executorv1.Observation) {
	for _, text := range v.stayingTexts {
		s.text(id, text)
	}
	for _, file := range files {
		s.text(id, string(file.GetPath().GetContent()))
	}
}

var (
	// disguises matches the start of a path that follows an option or an escape: -I/etc/a or \n/etc/a.
	disguises = regexp.MustCompile(`(^|[^\w./-])-\w/|\\[nrt]/`)
	// slashes matches a slash that is doubled, or escaped as in JSON.
	slashes = regexp.MustCompile(`(\\?/)+`)
)

// text finds each path that stands by itself, or at the start of a longer one.
func (s *Search) text(by ID, text string) {
	text = disguises.ReplaceAllString(slashes.ReplaceAllString(text, "/"), "$1 /")
	for start := range len(text) {
		// A dash may come first, as in systemd's EnvironmentFile=-/etc/default/app.
		if text[start] != '/' || start > 0 && text[start-1] != '-' && inFileName(text[start-1]) {
			continue
		}
		for end := start + 1; end <= min(len(text), start+s.longest) && text[end-1] != '\n'; end++ {
			if rest := strings.TrimPrefix(text[end:], "."); rest != "" && inFileName(rest[0]) { // A full stop may follow.
				continue
			}
			if t := s.sought[text[start:end]]; t != nil {
				s.spare(t, by)
			}
		}
	}
}

func (s *Search) spare(t *Trace, by ID) {
	d := s.departures
	if d.namers == nil {
		d.namers = make(map[string]ID)
	}
	if _, spared := d.namers[t.GetName()]; !spared {
		d.namers[t.GetName()], s.Spared = by, true
	}
}

func inFileName(c byte) bool {
	return c >= 0x80 || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '.' || c == '_' || c == '-'
}

// named returns a path of a record that a search has spared, and what names it. All of the record
// then stays, since a certificate is of no use without its key, nor a program without the rest of its archive.
func (d *Departures) named(left *Applied) (_ *Trace, by ID) {
	for _, t := range left.GetTraces() {
		if by, spared := d.namers[t.GetName()]; spared && isPath(t) && !onlyHolds(left, t) {
			return t, by
		}
	}
	return nil, ID{}
}

// noteStep records, for a search, the path that a step has removed or the text that it has left.
func (r *Removal) noteStep(v *Verdict, s removalStep, in Input, stays bool) {
	switch name := s.trace.GetName(); {
	case stays:
		if q, ok := s.remover.(quoting); ok {
			v.stayingTexts = append(v.stayingTexts, q.text(in))
		}
		if s.trace.GetKind() == traceFile && !onlyHolds(r.left, s.trace) {
			v.stayingFiles = append(v.stayingFiles, name)
		}
	case isPath(s.trace) && !r.revokes:
		v.going[name] = s.trace
		if declared := r.left.GetId().GetName(); path.IsAbs(declared) && r.isItself(s.trace) {
			v.going[declared] = s.trace // It may lead through a link.
		}
	}
}
