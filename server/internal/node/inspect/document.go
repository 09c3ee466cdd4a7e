package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

// RoleFile returns the state as the file of a role.
func (s *State) RoleFile() (*suilv1.Inspection, error) { return document(s.data(), s.sortedNotes()) }

// NodeFile returns the state as a file to take the place of a node's present one, whose identity it keeps.
func (s *State) NodeFile(present site.NodeFile) (*suilv1.Inspection, error) {
	var notes []note
	if len(present.Modules) > 0 {
		notes = append(notes, note{asLine(present.Name), "what it says for " + asLine(strings.Join(present.Modules, ", ")) +
			" is not repeated here: keep it, or an apply takes back the keys, sudo rules and cron jobs that it gave"})
	}
	if present.PlainPassword {
		notes = append(notes, note{asLine(present.Name), "its sudo_password is left out: it is not encrypted"})
	}
	return document(slices.Concat(present.Identity, s.data()), append(notes, s.sortedNotes()...))
}

func (s *State) sortedNotes() []note {
	return slices.SortedFunc(maps.Keys(s.notes), func(a, b note) int {
		return cmp.Or(cmp.Compare(a.subject, b.subject), cmp.Compare(a.text, b.text))
	})
}

func document(entries record, notes []note) (*suilv1.Inspection, error) {
	data := entries.value()
	file := &suilv1.Inspection{Data: data.Proto(func(*yamltree.Value) string { return "(encrypted)" })}
	var b strings.Builder
	for _, n := range notes {
		file.Notes = append(file.Notes, &suilv1.InspectionNote{Subject: n.subject, Text: n.text})
		fmt.Fprintf(&b, "# %s: %s\n", n.subject, n.text)
	}
	var err error
	if len(entries) > 0 { // A key could not be added to "{}".
		var body []byte
		body, err = yamltree.Format(data)
		b.Write(body)
	}
	if b.Len() > yamltree.MaxFileSize {
		return nil, fault.TooLarge.Errorf("the data is larger than the %d MiB that a data file may hold", yamltree.MaxFileSize>>20).Hint(hintNarrow)
	}
	file.Yaml = b.String()
	return file, err
}
