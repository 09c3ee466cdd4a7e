package inspect

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

// anyState draws from few names and values, so that nodes often agree, and often nearly agree.
func anyState(t *rapid.T) *State {
	s := newState()
	for range rapid.IntRange(0, 25).Draw(t, "items") {
		in := rapid.SampledFrom([]section{packagesInstall, mountsFilesystems, accountsUsers, filesFiles, sysctlSettings}).Draw(t, "section")
		name := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name")
		value := text(name)
		if in != packagesInstall && in != sysctlSettings {
			item := record{}.withText("name", name).withText("content", rapid.SampledFrom([]string{"", "x\n\n"}).Draw(t, "content"))
			if list := rapid.SampledFrom([][]string{nil, {"p"}, {"p", "q"}}).Draw(t, "list"); list != nil {
				item = item.with("options", texts(list))
			}
			value = item.value()
		}
		s.add(in, name, value)
	}
	return s
}

func TestARoleAndANodeFileMergeIntoWhatWasFound(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		states := rapid.SliceOfN(rapid.Custom(anyState), 2, 4).Draw(t, "states")
		var found []map[place]*yamltree.Value
		for _, s := range states {
			found = append(found, maps.Clone(s.items))
		}
		role, err := TakeShared(append(slices.Clone(states), nil)).RoleFile()
		if err != nil {
			t.Fatal(err)
		}
		for i, s := range states {
			own, err := s.NodeFile(site.NodeFile{})
			if err != nil {
				t.Fatal(err)
			}
			merged := merge(t, role.GetYaml(), own.GetYaml())
			if got := itemsOf(t, merged); !maps.EqualFunc(got, found[i], yamltree.Equal) {
				t.Fatalf("node %d does not get what was found from:\n%s---\n%s", i, role.GetYaml(), own.GetYaml())
			}
			for p := range found[i] {
				if !slices.ContainsFunc(merged.Get("modules").AsList(), func(m *yamltree.Value) bool { return m.Text == p.section.layout().module }) {
					t.Fatalf("node %d does not run %s", i, p.section.layout().module)
				}
			}
		}
		for p, v := range states[0].items {
			if !slices.ContainsFunc(states, func(s *State) bool { return !yamltree.Equal(s.items[p], v) }) {
				t.Fatalf("every node repeats %v", p)
			}
		}
	})
}

func merge(t *rapid.T, files ...string) (merged *yamltree.Value) {
	for _, file := range files {
		layer, err := yamltree.Parse("layer.yaml", []byte(file))
		if err == nil {
			merged, err = yamltree.Merge(merged, layer)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return merged
}

func itemsOf(t *rapid.T, data *yamltree.Value) map[place]*yamltree.Value {
	items := map[place]*yamltree.Value{}
	for in := packagesInstall; in <= servicesUnits; in++ {
		value := data.Get(in.layout().module).Get(in.layout().key)
		for _, e := range value.Fields() {
			items[place{in, e.Key}] = e.Value
		}
		if !value.Is(yamltree.List) {
			continue
		}
		for _, item := range value.Items {
			name, _ := item.Name()
			if items[place{in, name}] != nil {
				t.Fatalf("%s is listed twice", name)
			}
			items[place{in, name}] = item
		}
	}
	return items
}
