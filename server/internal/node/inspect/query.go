package inspect

import (
	"path"
	"slices"
	"strings"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/resource/kind"
)

// What a query can select.
const (
	kindUser    = "user"
	kindGroup   = "group"
	kindPackage = "package"
	kindService = "service"
	kindFile    = "file"
	kindCron    = "cron"
	kindMount   = "mount"
	kindSysctl  = "sysctl"
)

const (
	maxPatterns      = 100
	maxPatternLength = 1024
)

// Query is what to describe: kinds, each with a pattern for a name. An empty one means what a person added.
type Query []kind.ID

// ParseQuery reads patterns such as "user[*]".
func ParseQuery(resources []string) (Query, error) {
	if len(resources) > maxPatterns {
		return nil, fault.Invalid.Errorf("%d resources are asked for, and the limit is %d", len(resources), maxPatterns)
	}
	var query Query
	for _, text := range resources {
		id, err := parsePattern(text)
		if err != nil {
			return nil, err
		}
		query = append(query, id)
	}
	return query, nil
}

func parsePattern(text string) (kind.ID, error) {
	kinds := []string{kindUser, kindGroup, kindPackage, kindService, kindFile, kindCron, kindMount, kindSysctl}
	asked, closed := phrase.ParseResource(text)
	kindName, name := asked.GetKind(), asked.GetName()
	isPath := kindName == kindFile || kindName == kindMount && name != "*"
	_, malformed := path.Match(name, "")
	switch {
	case len(text) > maxPatternLength:
		return kind.ID{}, fault.Invalid.Errorf("resource %.40q... is longer than %d bytes", text, maxPatternLength)
	case !closed || name == "" || !isLine(name):
		return kind.ID{}, fault.Invalid.Errorf("%q is not a resource", text).Hint("write kind[pattern], such as 'user[*]' or 'file[/etc/nginx/**]'")
	case !slices.Contains(kinds, kindName):
		return kind.ID{}, fault.Invalid.Errorf("%q: cannot inspect the kind %q", text, kindName).
			Hint("the kinds are %s; file also finds directories and links", strings.Join(kinds, ", "))
	case malformed != nil:
		return kind.ID{}, fault.Invalid.Errorf("%q: the pattern is malformed", text).Hint(`put a backslash before a [ or a \ that is part of the name`)
	case isPath && !path.IsAbs(name):
		return kind.ID{}, fault.Invalid.Errorf("%q: the path is not absolute", text).Hint("write it like %s[/srv/**]", kindName)
	case isPath:
		name = path.Clean(name)
	}
	return kind.ID{Kind: kindName, Name: name}, nil
}

// pattern is one item of a query, while a node is read.
type pattern struct {
	kind.ID
	matched bool
}

// exact reports whether the pattern is a plain name.
func (p *pattern) exact() bool { return !strings.ContainsAny(p.Name, `*?[\`) }

// matches reports whether the pattern selects a name, and remembers if it does.
func (p *pattern) matches(name string) bool {
	ok := p.Name == "*" || matchParts(strings.Split(p.Name, "/"), strings.Split(name, "/"))
	p.matched = p.matched || ok
	return ok
}

// matchParts is path.Match for each part of a path, where the part "**" stands for any number of parts.
func matchParts(pattern, name []string) bool {
	// reached[i] says that the pattern so far can match the first i parts.
	reached := make([]bool, len(name)+1)
	reached[0] = true
	for _, part := range pattern {
		next := make([]bool, len(reached))
		for i := range next {
			if part == "**" {
				next[i] = reached[i] || i > 0 && next[i-1]
			} else if i > 0 && reached[i-1] {
				next[i], _ = path.Match(part, name[i-1]) // A malformed part matches nothing.
			}
		}
		reached = next
	}
	return reached[len(name)]
}
