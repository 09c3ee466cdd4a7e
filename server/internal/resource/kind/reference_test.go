package kind

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

//go:generate go test -run TestTheReferenceIsCurrent -update

var update = flag.Bool("update", false, "rewrite docs/reference/kinds.md")

const referencePath = "../../../../docs/reference/kinds.md"

func TestTheReferenceIsCurrent(t *testing.T) {
	page := reference(t)
	if *update {
		if err := os.WriteFile(referencePath, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	written, err := os.ReadFile(referencePath)
	if d := cmp.Diff(page, string(written)); err != nil || d != "" {
		t.Errorf("docs/reference/kinds.md is out of date: run `make generate` (error %v, -want +got):\n%s", err, d)
	}
}

// reference writes the manual's page from the kinds' declarations, and from
// the notes that some have in the folder reference.
func reference(t *testing.T) string {
	t.Helper()
	paths, _ := filepath.Glob("reference/*.md")
	notes := make(map[string]string)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		notes[strings.TrimSuffix(filepath.Base(path), ".md")] = string(text)
	}

	var page strings.Builder
	page.WriteString(notes["introduction"] + "\n")
	var links []string
	for _, k := range All() {
		links = append(links, fmt.Sprintf("[%s](#%[1]s)", k.Name))
	}
	page.WriteString(strings.Join(links, " · ") + "\n")
	for _, k := range All() {
		fmt.Fprintf(&page, "\n## %s\n\n`%[1]s(%s, ...)`: %s\n\n| Attribute | Type | Meaning |\n|---|---|---|\n", k.Name, k.Key.Name, k.Doc)
		for _, a := range append([]Attribute{k.Key}, k.Attributes...) {
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", a.Name, a.Type, strings.NewReplacer("|", `\|`, "*", `\*`).Replace(a.Doc))
		}
		if note, ok := notes[k.Name]; ok {
			page.WriteString("\n" + note)
		}
	}
	return page.String()
}
