package site

import (
	"fmt"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// What a lookup can read besides a node's data.
const (
	fieldName  = "name"
	fieldFacts = "facts"
)

// selfRule says whether a lookup reads the node that asks.
type selfRule string

const (
	selfInclude selfRule = "include"
	selfExclude selfRule = "exclude"
	selfOnly    selfRule = "only"
)

// query is a checked !LOOKUP.
type query struct {
	pos problem.Pos
	err error // why it cannot be answered

	fields []field // a single unnamed field, or the named fields of a record
	ip     ipRule
	format template // nil for none

	selector *suilv1.Selector
	modules  []string
	same     []string
	self     selfRule

	one, optional bool

	// id is the same for queries that find the same values, wherever they are written.
	id string
}

type field struct{ name, path string }

func (q *query) isRecord() bool { return q.fields[0].name != "" }

func (q *query) readsFacts() bool {
	return slices.ContainsFunc(q.fields, func(f field) bool { return strings.HasPrefix(f.path, fieldFacts+".") })
}

// perNode reports whether the result depends on which node asks.
func (q *query) perNode() bool { return q.self != selfInclude }

// group returns a key that is equal for nodes that agree on the `same` labels.
func (q *query) group(n *Node) string {
	var group strings.Builder
	for _, name := range q.same {
		group.WriteString(n.Labels[name] + "\x00")
	}
	return group.String()
}

// reads reports whether the query reads a node, whoever asks.
func (q *query) reads(n *Node) bool {
	runs := func(module string) bool { return slices.Contains(n.Modules, module) }
	lacks := func(label string) bool { return n.Labels[label] == "" }
	return n.Matches(q.selector) && (len(q.modules) == 0 || slices.ContainsFunc(q.modules, runs)) && !slices.ContainsFunc(q.same, lacks)
}

func (l *loader) readQuery(lookup *yamltree.Value) *query {
	if q := l.queries[lookup]; q != nil {
		return q
	}
	var problems problem.List
	f := readFields(yamltree.NewMap(lookup.Pos, lookup.Entries), "!LOOKUP", &problems,
		"field", "nodes", "role", "group", "module", "labels", "same", "self", "ip", "format", "one", "optional")
	q := &query{
		pos:      lookup.Pos,
		fields:   l.readQueryFields(f),
		ip:       choice(f, "ip", ipAny, ipV4, ipV6),
		format:   read(f, "format", f.Get("format"), asFormat),
		selector: l.readSelector(f),
		modules:  readList(f, "module", l.asModule),
		same:     f.lines("same"),
		self:     choice(f, "self", selfInclude, selfExclude, selfOnly),
		one:      f.flag("one"),
		optional: f.flag("optional"),
	}
	if q.format != nil && f.Get("field").Is(yamltree.Map) {
		f.failf("format", "a record cannot be formatted")
	}
	q.id = fmt.Sprintf("%q", []any{q.fields, q.ip, q.format, q.selector.GetNodes(), q.selector.GetRoles(), q.selector.GetGroups(), q.selector.GetLabels(), q.modules, q.same})
	q.err = problems.Err()
	l.problems.Add(q.err)
	l.queries[lookup] = q
	return q
}

func (l *loader) readQueryFields(f fields) []field {
	v := f.Get("field")
	if !v.IsNull() && v.Kind != yamltree.Map {
		return []field{{path: read(f, "field", v, l.asFieldPath)}}
	}
	if len(v.Fields()) == 0 {
		f.problems.Add(problem.Errorf(f.Pos, `!LOOKUP needs a "field"`).Hint("a dotted path such as vars.address"))
	}
	var record []field
	for _, e := range v.Fields() {
		path, err := l.asFieldPath(e.Value)
		f.note("field", err)
		record = append(record, field{e.Key, path})
	}
	return record
}

func (l *loader) asFieldPath(v *yamltree.Value) (string, error) {
	path, err := asLine(v)
	if err != nil {
		return "", err
	}
	root, rest, _ := strings.Cut(path, ".")
	if root == fieldFacts {
		return path, checkFactPath(v.Pos, rest)
	}
	if known := append(reservedKeys(), keyGroups, fieldName, fieldFacts); !slices.Contains(known, root) && l.modules[root] == nil {
		return "", problem.Errorf(v.Pos, "no node has %q", root).
			Hint("a field starts with a module's name or one of %s", strings.Join(known, ", ")).
			Suggest(root, append(known, l.moduleNames()...))
	}
	return path, nil
}

func asFormat(v *yamltree.Value) (template, error) {
	if v.Is(yamltree.Map) {
		return nil, problem.Errorf(v.Pos, "expected text, found a map").Hint(`quote text that starts with "{"`)
	}
	text, err := v.AsText()
	if err != nil {
		return nil, err
	}
	format, known := parseTemplate(text), []string{"value", "node", "role"}
	for _, name := range format.names() {
		if !slices.Contains(known, name) {
			return nil, problem.Errorf(v.Pos, "unknown placeholder {%s}", name).
				Hint("the placeholders are {value}, {node} and {role}").Suggest(name, known)
		}
	}
	return format, nil
}
