package inspect

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/site/yamltree"
)

// section is a list or a map in the config of a built-in module.
type section int

// The sections are in the order that suits a new machine: a package comes before its users and
// its files, and a unit starts last.
const (
	packagesInstall section = iota
	packagesHold
	mountsFilesystems
	accountsGroups
	accountsUsers
	filesDirectories
	filesFiles
	filesLinks
	filesLines
	sysctlSettings
	servicesUnits
)

// layout says where a section is in a data file.
type layout struct {
	module, key string
	shape       yamltree.Kind
}

func (s section) layout() layout {
	return [...]layout{
		packagesInstall:   {"packages", "install", yamltree.List},
		packagesHold:      {"packages", "hold", yamltree.List},
		mountsFilesystems: {"mounts", "filesystems", yamltree.Map},
		accountsGroups:    {"accounts", "groups", yamltree.List},
		accountsUsers:     {"accounts", "users", yamltree.List},
		filesDirectories:  {"files", "directories", yamltree.Map},
		filesFiles:        {"files", "files", yamltree.Map},
		filesLinks:        {"files", "links", yamltree.Map},
		filesLines:        {"files", "lines", yamltree.List},
		sysctlSettings:    {"sysctl", "settings", yamltree.Map},
		servicesUnits:     {"services", "units", yamltree.List},
	}[s]
}

// place identifies an item of data.
type place struct {
	section section
	name    string
}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.section, other.section), cmp.Compare(p.name, other.name))
}

type note struct{ subject, text string }

// State is what was found on a node, or on each of several.
type State struct {
	items map[place]*yamltree.Value
	// modules has a section of each module to run. It may name more modules than the items need.
	modules map[section]bool
	notes   map[note]bool
}

func newState() *State {
	return &State{items: map[place]*yamltree.Value{}, modules: map[section]bool{}, notes: map[note]bool{}}
}

func (s *State) add(in section, name string, value *yamltree.Value) {
	s.items[place{in, name}], s.modules[in] = value, true
}

func (s *State) note(about kind.ID, text string) {
	s.notes[note{asLine(about.String()), asLine(text)}] = true
}

func (s *State) leaveOut(id kind.ID, why string) { s.note(id, "left out: "+why) }

// TakeShared moves what all the states have in common to a new one, and ignores those that are nil.
// It returns nil if that leaves fewer than two.
//
// An item moves whole or not at all, since a later layer adds to a list and cannot unsay an attribute.
// The modules all move: a role's run before a node's own, and their order must hold.
func TakeShared(states []*State) *State {
	states = slices.DeleteFunc(slices.Clone(states), func(s *State) bool { return s == nil })
	if len(states) < 2 {
		return nil
	}
	shared := &State{items: maps.Clone(states[0].items), modules: map[section]bool{}, notes: maps.Clone(states[0].notes)}
	for _, s := range states[1:] {
		maps.DeleteFunc(shared.items, func(p place, v *yamltree.Value) bool { return !yamltree.Equal(v, s.items[p]) })
		maps.DeleteFunc(shared.notes, func(n note, _ bool) bool { return !s.notes[n] })
	}
	for _, s := range states {
		maps.DeleteFunc(s.items, func(p place, _ *yamltree.Value) bool { return shared.items[p] != nil })
		maps.DeleteFunc(s.notes, func(n note, _ bool) bool { return shared.notes[n] })
		maps.Copy(shared.modules, s.modules)
		clear(s.modules)
	}
	return shared
}

// data returns the entries of a data file: the list of modules, and then each one's config.
func (s *State) data() []yamltree.Entry {
	bySection := map[section]record{}
	for _, p := range slices.SortedFunc(maps.Keys(s.items), place.compare) {
		bySection[p.section] = bySection[p.section].with(p.name, s.items[p])
	}
	configs := map[string]record{}
	for _, in := range slices.Sorted(maps.Keys(bySection)) {
		l := in.layout()
		configs[l.module] = configs[l.module].with(l.key, bySection[in].as(l.shape))
	}

	var data record
	if modules := modulesOf(s.modules); len(modules) > 0 {
		data = data.with("modules", texts(modules))
	}
	for _, module := range modulesOf(bySection) {
		data = data.with(module, configs[module].value())
	}
	return data
}

// modulesOf returns the modules that some sections belong to, in order.
func modulesOf[V bool | record](sections map[section]V) []string {
	var modules []string
	for _, in := range slices.Sorted(maps.Keys(sections)) {
		modules = append(modules, in.layout().module)
	}
	return slices.Compact(modules)
}

// record builds a map of data.
type record []yamltree.Entry

func (r record) with(key string, value *yamltree.Value) record {
	return append(r, yamltree.Entry{Key: key, Value: value})
}

// withText leaves out text that is empty.
func (r record) withText(key, value string) record {
	if value == "" {
		return r
	}
	return r.with(key, text(value))
}

// withFlag leaves out a flag that is nil.
func (r record) withFlag(key string, value *bool) record {
	if value == nil {
		return r
	}
	return r.with(key, &yamltree.Value{Kind: yamltree.Scalar, Text: strconv.FormatBool(*value)})
}

func (r record) value() *yamltree.Value { return yamltree.NewMap(problem.Pos{}, r) }

// as returns the record as a map, or as the list of its values.
func (r record) as(shape yamltree.Kind) *yamltree.Value {
	if shape == yamltree.Map {
		return r.value()
	}
	items := make([]*yamltree.Value, len(r))
	for i, e := range r {
		items[i] = e.Value
	}
	return yamltree.NewList(problem.Pos{}, items)
}

func text(s string) *yamltree.Value { return yamltree.NewText(problem.Pos{}, s) }

func texts(list []string) *yamltree.Value {
	items := make([]*yamltree.Value, len(list))
	for i, s := range list {
		items[i] = text(s)
	}
	return yamltree.NewList(problem.Pos{}, items)
}

func number(n int64) *yamltree.Value {
	return &yamltree.Value{Kind: yamltree.Scalar, Text: strconv.FormatInt(n, 10)}
}
