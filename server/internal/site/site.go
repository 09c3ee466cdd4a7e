// Package site reads the data of a site: its settings, its nodes, roles and groups,
// and the layers that merge into each node's config.
//
// [Load] reads and checks everything that does not depend on a node's facts. A
// [Resolver] then merges the layers of one node at a time, and answers lookups.
// Secrets stay encrypted throughout.
package site

import (
	"errors"
	"io/fs"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Site is a loaded site. It never changes, and is safe for concurrent use.
type Site struct {
	// ID tells what this site left on a node from what another did. It may be empty.
	ID string
	// Rollout has its defaults filled in. A nil MaxUnreachable is no limit.
	Rollout *suilv1.Rollout
	// AutoRollout says whether a revision rolls out when it becomes current.
	AutoRollout bool
	// HasWaves says whether the waves in Rollout are the site's own, and not the default.
	HasWaves bool
	// DigestKey is the secret that keys the digests of the others, or nil.
	DigestKey *yamltree.Value

	common    *layer // what common.yaml says of deployment and schedule
	hierarchy []template
	layers    map[string]*layer // by path, without the extension
	modules   map[string]*module
	nodes     []*Node // by name
	byName    map[string]*Node
	queries   map[*yamltree.Value]*query // by the !LOOKUP that asks
	hooks     []*Hook

	// incomplete is why a node had to be left out, if one was.
	incomplete error
	warnings   error
}

// loader is the state of one [Load].
type loader struct {
	*Site
	fsys     fs.FS
	roles    []string        // sorted
	groups   []string        // sorted
	reserved *yamltree.Value // the schema of each reserved key
	stagePos []problem.Pos   // of each of the rollout's stages
	problems problem.List
}

// Load reads the site in fsys, which may use the given modules.
//
// The error is a [*problem.Error] that lists every mistake found. Even then the Site is not
// nil: it holds the nodes that could be read, so that the mistakes in their config can be
// listed too. Such a Site must not be applied.
func Load(fsys fs.FS, modules []Module) (*Site, error) {
	l := loader{fsys: fsys, Site: &Site{
		Rollout: defaultRollout(),
		layers:  map[string]*layer{},
		modules: map[string]*module{},
		byName:  map[string]*Node{},
		queries: map[*yamltree.Value]*query{},
	}}
	common, err := readCommon(fsys)
	if errors.Is(err, errNewerFormat) || errors.Is(err, errNoSite) {
		return l.Site, err
	}
	l.omit(err)
	l.addModules(modules)
	if l.reserved, err = l.readReservedSchema(); err != nil {
		return l.Site, err
	}

	l.readLayers()
	l.readSettings(common)
	l.readNodes()
	l.claimOSLayers()
	l.readDeployments()
	if l.incomplete == nil {
		l.resolveHooks()
		l.warnOfEmptyStages()
		l.warnOfUnread()
		l.warnOfMissingLabelLayers()
	}
	l.warnings = l.problems.Warnings()
	return l.Site, l.problems.Err()
}

// omit records an error, if there is one, that leaves part of the site unknown.
func (l *loader) omit(err error) {
	l.problems.Add(err)
	if l.incomplete == nil {
		l.incomplete = err
	}
}

// Nodes returns the nodes, by name. The caller must not change them.
func (s *Site) Nodes() []*Node { return slices.Clip(s.nodes) }

// Warnings returns what is allowed but probably not meant, as a
// [*problem.Error], or nil.
func (s *Site) Warnings() error { return s.warnings }

// Digester returns the digester for the site's secrets, keyed by its digest_key.
func (s *Site) Digester(keys *secret.Keys) (secret.Digester, error) {
	if s.DigestKey == nil {
		return secret.Digester{}, nil
	}
	key, err := s.DigestKey.Reveal(keys)
	if err == nil && key == "" {
		err = problem.Errorf(s.DigestKey.Pos, "digest_key is empty")
	}
	return secret.NewDigester(key), err
}

// LooksUpFacts reports whether any lookup reads the facts of nodes.
func (s *Site) LooksUpFacts() bool {
	for _, q := range s.queries {
		if q.readsFacts() {
			return true
		}
	}
	return false
}
