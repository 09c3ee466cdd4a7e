package builtin_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"suil.dev/suil/server/internal/compile/builtin"
	"suil.dev/suil/server/internal/site/yamltree"
)

//go:generate go test -update

var update = flag.Bool("update", false, "rewrite docs/reference/builtin-modules.md")

const referencePath = "../../../../docs/reference/builtin-modules.md"

const introduction = `# Built-in modules

<!-- Written by "go test ./server/internal/compile/builtin -update" from each module's module.yaml and README.md. -->

A node runs a module when its role or its own file lists it under ` + "`modules`" + `. With no config, a
built-in other than ` + "`hardening`" + ` changes nothing, except to remove what it wrote itself.

To take one off a node, drop it from the list. The next apply takes away the keys, groups, passwords, sudo rules and cron jobs
that it gave, and lists the rest until you [prune or disown it](removing.md).

They support the debian and redhat families: see [what is tested](systems.md).

Their source, in ` + "`server/internal/compile/builtin/modules`" + `, is ordinary [module](../guides/modules.md) code. Copy one
into the site's ` + "`modules`" + ` folder to change it: the copy takes its place.
`

func TestTheReferenceIsCurrent(t *testing.T) {
	page := reference{t: t}
	page.WriteString(introduction)
	page.index()
	for _, name := range moduleNames(t) {
		page.module(name)
	}

	if *update {
		if err := os.WriteFile(referencePath, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	written, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(written), page.String()); diff != "" {
		t.Errorf("%s is stale; run this test with -update:\n%s", referencePath, diff)
	}
}

// reference writes the manual's page, and fails the test for a key with no description.
type reference struct {
	strings.Builder
	t *testing.T

	definitions *yamltree.Value            // the $defs of the current module
	listed      map[*yamltree.Value]string // under which key an object's own keys were listed
}

func (r *reference) index() {
	r.WriteString("\n| Module | Purpose |\n|---|---|\n")
	for _, name := range moduleNames(r.t) {
		fmt.Fprintf(r, "| [`%s`](#%[1]s) | %s |\n", name, r.manifest(name).Get("description").Text)
	}
}

func (r *reference) module(name string) {
	manifest := r.manifest(name)
	fmt.Fprintf(r, "\n## %s\n\n%s", name, manifest.Get("description").Text)
	if requires := manifest.Get("requires"); requires != nil {
		fmt.Fprintf(r, " It runs, in order: %s.", strings.Join(code(requires), ", "))
	}
	fmt.Fprintf(r, "\n\n%s", read(r.t, name+"/README.md"))

	if schema := manifest.Get("config"); schema != nil {
		r.definitions, r.listed = schema.Get("$defs"), map[*yamltree.Value]string{}
		r.WriteString("\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n")
		r.keys("", schema)
	}
	for _, task := range manifest.Get("tasks").Fields() {
		fmt.Fprintf(r, "\n### %s.%s\n\nA task. %s\n", name, task.Key, task.Value.Get("description").Text)
		r.WriteString("\n| Param | Type | Default | Meaning |\n|---|---|---|---|\n")
		r.keys("", task.Value.Get("params"))
	}
}

func (r *reference) manifest(name string) *yamltree.Value {
	path := name + "/module.yaml"
	manifest, err := yamltree.Parse(path, []byte(read(r.t, path)))
	if err != nil {
		r.t.Fatal(err)
	}
	return manifest
}

// keys writes a row for every key below path.
func (r *reference) keys(path string, schema *yamltree.Value) {
	if items := r.keyword(schema, "items"); items != nil {
		r.keys(path+"[]", items)
	}
	if values := r.keyword(schema, "additionalProperties"); values != nil {
		r.keys(path+".*", values)
	}
	properties := r.keyword(schema, "properties")
	if properties == nil || r.listed[properties] != "" {
		return
	}
	r.listed[properties] = path
	for _, property := range properties.Entries {
		key := strings.TrimPrefix(path+"."+property.Key, ".")
		r.row(key, property.Value, slices.Contains(code(r.keyword(schema, "required")), "`"+property.Key+"`"))
		r.keys(key, property.Value)
	}
}

func (r *reference) row(key string, schema *yamltree.Value, required bool) {
	description := r.keyword(schema, "description")
	if description == nil {
		r.t.Fatalf("%s: %s has no description", schema.Pos, key)
	}
	meaning := description.Text
	if first := r.listed[r.keyword(schema, "properties")]; first != "" {
		meaning += fmt.Sprintf(" Its keys are those of `%s`.", first)
	}
	fallback := strings.Join(code(r.keyword(schema, "default")), ", ")
	if required {
		fallback = "required"
	}
	fmt.Fprintf(r, "| `%s` | %s | %s | %s |\n", key, r.typeName(schema), fallback, meaning)
}

func (r *reference) typeName(schema *yamltree.Value) string {
	if choices := r.keyword(schema, "enum"); choices != nil {
		return strings.Join(code(choices), ", ")
	}
	switch name := r.keyword(schema, "type").Text; name {
	case "array":
		return "list"
	case "object":
		return "map"
	default:
		return name
	}
}

// keyword returns what a schema says, itself or through its $ref.
func (r *reference) keyword(schema *yamltree.Value, name string) *yamltree.Value {
	if ref := schema.Get("$ref"); ref != nil && schema.Get(name) == nil {
		return r.keyword(r.definitions.Get(strings.TrimPrefix(ref.Text, "#/$defs/")), name)
	}
	return schema.Get(name)
}

// code returns a scalar, or those of a list, in backquotes.
func code(v *yamltree.Value) []string {
	var words []string
	for _, item := range v.AsList() {
		if item.Kind == yamltree.Scalar {
			words = append(words, "`"+item.Text+"`")
		}
	}
	return words
}

func moduleNames(t *testing.T) []string {
	t.Helper()
	names, err := fs.Glob(builtin.Modules(), "*")
	if err != nil || len(names) == 0 {
		t.Fatalf("no modules: %v", err)
	}
	return names
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := fs.ReadFile(builtin.Modules(), path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
