package kind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// diffCase is one entry of a file in testdata. Messages are in protobuf's text
// format, without the hashes of content that they carry.
type diffCase struct {
	Name     string
	Resource declaration
	// Others are the rest of the catalogue.
	Others []declaration
	// Members are those of any archive: a name, then "/", " -> target" or " = content".
	Members []string

	Observed  []string
	Refresh   string
	Logins    []string
	Sensitive bool
	Verifying bool

	// Invalid, Conflict and Error are parts of what New, Conflicts and Diff say.
	Invalid, Conflict, Error string
	Missing                  bool
	// Ineffective is a part of why the node would not act on the resource.
	Ineffective string
	// Changes are "attribute: before -> after", or just "content".
	Changes    []string
	Diff       string
	Operations []string
	Notes      []string
	Guard      bool
}

// declaration is a map of attributes, whose first entry is "kind: name".
type declaration struct {
	id         ID
	attributes []*suilv1.Entry
	// once says that a task declares it, which the case writes as a last entry "once: true".
	once bool
}

func (d *declaration) UnmarshalYAML(node *yaml.Node) error {
	entries := valueOf(node).GetMapValue().GetEntries()
	d.id, d.attributes = ID{entries[0].GetKey(), entries[0].GetValue().GetStringValue()}, entries[1:]
	if last := len(d.attributes) - 1; last >= 0 && d.attributes[last].GetKey() == "once" {
		d.attributes, d.once = d.attributes[:last], true
	}
	return nil
}

func valueOf(node *yaml.Node) *suilv1.Value {
	var b bool
	var n int64
	switch {
	case node.Kind == yaml.SequenceNode:
		list := new(suilv1.ValueList)
		for _, item := range node.Content {
			list.Items = append(list.Items, valueOf(item))
		}
		return &suilv1.Value{Kind: &suilv1.Value_ListValue{ListValue: list}}
	case node.Kind == yaml.MappingNode:
		m := new(suilv1.ValueMap)
		for i := 0; i < len(node.Content); i += 2 {
			m.Entries = append(m.Entries, &suilv1.Entry{Key: node.Content[i].Value, Value: valueOf(node.Content[i+1])})
		}
		return &suilv1.Value{Kind: &suilv1.Value_MapValue{MapValue: m}}
	case node.Tag == "!!null":
		return new(suilv1.Value)
	case node.Tag == "!!bool" && node.Decode(&b) == nil:
		return &suilv1.Value{Kind: &suilv1.Value_BoolValue{BoolValue: b}}
	case node.Tag == "!!int" && node.Decode(&n) == nil:
		return &suilv1.Value{Kind: &suilv1.Value_IntValue{IntValue: n}}
	}
	return &suilv1.Value{Kind: &suilv1.Value_StringValue{StringValue: node.Value}}
}

// build makes the resource. A source holds its own name, unless that is a list in braces. It is then
// a folder of those files, which each hold their name. One that ends in "*" is executable.
func (d declaration) build() (Declared, error) {
	k, ok := Lookup(d.id.Kind)
	if !ok {
		return Declared{}, fmt.Errorf("no kind %q", d.id.Kind)
	}
	build := k.New
	if d.once {
		build = k.NewOnce
	}
	r, err := build(d.id.Name, d.attributes, sourceOf)
	return Declared{ID: d.id, Resource: r}, err
}

func sourceOf(name string) (*Blob, error) {
	if !strings.HasPrefix(name, "{") {
		return blobOf(name), nil
	}
	var files []FolderFile
	for file := range strings.FieldsSeq(strings.Trim(name, "{}")) {
		file, executable := strings.CutSuffix(file, "*")
		files = append(files, FolderFile{Path: file, Content: blobOf(file), Executable: executable})
	}
	return FolderBlob(files)
}

func blobOf(text string) *Blob {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	return &Blob{SHA256: hashOf(text), Size: int64(len(text)), Open: open}
}

func (c *diffCase) Fetch(context.Context, string, string) (*Blob, error) { return blobOf(""), nil }

func (c *diffCase) Unpack(context.Context, *Blob) ([]Member, error) {
	var members []Member
	for _, m := range c.Members {
		if name, content, ok := strings.Cut(m, " = "); ok {
			members = append(members, Member{Name: name, Mode: 0o640, Content: blobOf(content)})
		} else {
			name, target, _ := strings.Cut(m, " -> ")
			members = append(members, Member{Name: name, Mode: 0o750, Target: target})
		}
	}
	return members, nil
}

func TestKinds(t *testing.T) {
	for _, k := range All() {
		f, err := os.Open(filepath.Join("testdata", k.Name+".yaml"))
		if err != nil {
			t.Errorf("the kind %s has no cases: %v", k.Name, err)
			continue
		}
		var cases []*diffCase
		decoder := yaml.NewDecoder(f)
		decoder.KnownFields(true)
		if err := errors.Join(decoder.Decode(&cases), f.Close()); err != nil {
			t.Fatalf("%s: %v", f.Name(), err)
		}
		for _, c := range cases {
			t.Run(k.Name+"/"+c.Name, c.run)
		}
	}
}

func (c *diffCase) run(t *testing.T) {
	declared, err := c.Resource.build()
	if wantError(t, err, c.Invalid) {
		return
	}
	all := []Declared{declared}
	for _, other := range c.Others {
		declared, err := other.build()
		wantError(t, err, "")
		all = append(all, declared)
	}
	for _, conflict := range Conflicts(all) {
		err = errors.New(conflict.Message)
	}
	if wantError(t, err, c.Conflict) {
		return
	}

	var diff Diff
	r, err := Prepare(t.Context(), declared.Resource, c)
	if err == nil {
		diff, err = r.Diff(c.input(t, r, NewScope(all)))
	}
	if errors.Is(err, ErrMissing) != c.Missing {
		t.Errorf("error %v: want missing = %v", err, c.Missing)
	}
	if !wantError(t, err, c.Error) {
		wantError(t, diff.Ineffective, c.Ineffective)
		c.compare(t, diff, diff.Guard || Guarded(r))
	}
}

func (c *diffCase) input(t *testing.T, r Resource, scope *Scope) Input {
	t.Helper()
	if len(r.Probes()) != len(c.Observed) {
		t.Fatalf("%d observations for the probes %v", len(c.Observed), r.Probes())
	}
	in := Input{Scope: scope, Module: "m", Logins: c.Logins, Sensitive: c.Sensitive, Verifying: c.Verifying}
	in.Refresh = map[string]Refresh{"reload": Reload, "restart": Restart}[c.Refresh]
	for _, text := range c.Observed {
		observation := parse[executorv1.Observation](t, text)
		if state := observation.GetPath(); state.GetType() == typeFile && state.GetSha256() == "" {
			state.Sha256, state.HasContent = hashOf(string(state.GetContent())), true
		}
		in.Observed = append(in.Observed, observation)
	}
	return in
}

func (c *diffCase) compare(t *testing.T, diff Diff, guarded bool) {
	t.Helper()
	got := diffCase{Notes: diff.Notes, Guard: guarded}
	for _, change := range diff.Changes {
		text := change.GetAttribute()
		if !strings.HasPrefix(change.GetAfter(), "sha256:") {
			text = strings.Join(strings.Fields(fmt.Sprintf("%s: %s -> %s", text, change.GetBefore(), change.GetAfter())), " ")
		}
		got.Changes = append(got.Changes, text)
		if c.Diff != "" {
			got.Diff += change.GetDiff()
		}
	}
	want := diffCase{Changes: c.Changes, Diff: c.Diff, Notes: c.Notes, Guard: c.Guard}
	if d := cmp.Diff(want, got, cmp.AllowUnexported(declaration{})); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}

	var operations []*executorv1.Operation
	for _, text := range c.Operations {
		operations = append(operations, parse[executorv1.Operation](t, text))
	}
	for _, op := range diff.Operations {
		// Streamed content is compared as if it were inline.
		if file := op.GetChangePath().GetFile(); file.GetStreamed() {
			text, err := readBlob(&Blob{Open: func() (io.ReadCloser, error) { return diff.Contents[file.GetSha256()](t.Context()) }})
			wantError(t, err, "")
			file.Data = []byte(text)
		} else if file != nil && file.GetSha256() != hashOf(string(file.GetData())) {
			t.Errorf("wrong hash in %v", op)
		}
	}
	hashes := cmp.Options{
		protocmp.IgnoreFields(new(executorv1.FileContent), "sha256"),
		protocmp.IgnoreFields(new(executorv1.Expectation), "sha256"),
		protocmp.FilterField(new(executorv1.ChangePath), "expect", protocmp.IgnoreEmptyMessages()),
		protocmp.FilterField(new(executorv1.ChangePath), "metadata", protocmp.IgnoreEmptyMessages()),
	}
	if d := cmp.Diff(operations, diff.Operations, protocmp.Transform(), hashes); d != "" {
		t.Errorf("operations (-want +got):\n%s", d)
	}
}

// parse reads a message, in which the types of path are FILE, DIR and LINK.
func parse[T any, M interface {
	*T
	proto.Message
}](t *testing.T, text string) M {
	t.Helper()
	types := strings.NewReplacer("type: FILE", "type: PATH_TYPE_FILE", "type: DIR", "type: PATH_TYPE_DIRECTORY", "type: LINK", "type: PATH_TYPE_SYMLINK")
	m := M(new(T))
	if err := prototext.Unmarshal([]byte(types.Replace(text)), m); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return m
}

// wantError stops the test unless err says want, and reports whether there was one.
func wantError(t *testing.T, err error, want string) bool {
	t.Helper()
	if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
		t.Fatalf("error = %v, want %q", err, want)
	}
	return err != nil
}

func TestEveryAttributeIsDocumented(t *testing.T) {
	for _, k := range All() {
		for _, a := range append(k.Attributes, k.Key) {
			if a.Name == "" || !strings.HasSuffix(a.Doc, ".") {
				t.Errorf("%s: attribute %q has the description %q", k.Name, a.Name, a.Doc)
			}
		}
	}
}

func TestThingsAreMadeInOneOrderAndRemovedInTheOther(t *testing.T) {
	all := []Declared{
		{ID{"line", "x"}, &Line{Edit: Edit{Path: "/srv/app/conf"}}},
		{ID{"file", "/srv/app/conf"}, &File{Path: "/srv/app/conf"}},
		{ID{"directory", "/srv"}, &Directory{Path: "/srv"}},
		{ID{"directory", "/old"}, &Directory{Path: "/old", State: Absent}},
		{ID{"file", "/old/conf"}, &File{Path: "/old/conf", State: Absent}},
	}
	want := []Edge{{2, 0}, {1, 0}, {2, 1}, {4, 3}}
	if d := cmp.Diff(want, Implied(all)); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}

func TestModesAreOctalHoweverTheyAreTyped(t *testing.T) {
	for text, want := range map[string]Mode{"644": 0o644, "0644": 0o644, "0o644": 0o644, "2755": 0o2755, "04755": 0o4755, "0": 0} {
		if got, err := ParseMode(text); got != want || err != nil {
			t.Errorf("ParseMode(%q) = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "0648", "999", "17777", "-644", "u+x", "0x1a4"} {
		if got, err := ParseMode(text); err == nil {
			t.Errorf("ParseMode(%q) = %v", text, got)
		}
	}
}

func TestAUserComesBeforeThePathsInItsHome(t *testing.T) {
	all := []Declared{
		{ID{"file", "/srv/shop/conf"}, &File{Path: "/srv/shop/conf"}},
		{ID{"file", "/home/ann/.vimrc"}, &File{Path: "/home/ann/.vimrc"}},
		{ID{"user", "shop"}, &User{Name: "shop", Home: "/srv/shop/"}},
		{ID{"user", "ann"}, &User{Name: "ann"}},
	}
	if d := cmp.Diff([]Edge{{2, 0}, {3, 1}}, Implied(all)); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}
