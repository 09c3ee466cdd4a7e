package policy

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

const (
	// MaxFileSize is the most that [Parse] accepts.
	MaxFileSize = yamltree.MaxFileSize

	maxApprovals = 100
	// defaultPlansExpire lets a plan from a Friday outlast a weekend's freeze.
	defaultPlansExpire = 4 * 24 * time.Hour
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// Parse reads a policy file. The error is a [*problem.Error], with the place of every mistake.
// Files that differ only in their layout and comments give equal messages.
//
// A key without a value is a mistake, and so is an empty file: a half-written one must lift no rule.
func Parse(file string, data []byte) (*suilv1.Policy, error) {
	root, err := yamltree.Parse(file, data)
	if err != nil {
		return nil, err
	}
	var r reader
	r.checkKeys(root, "", "environments")
	listed := root.Get("environments")
	if !listed.Is(yamltree.Map) && r.Err() == nil {
		pos := problem.Pos{File: file, Line: 1}
		if listed != nil {
			pos = listed.Pos
		}
		r.Add(problem.Errorf(pos, `expected "environments", with a map of names to rules`).Hint("a policy without rules is `environments: {}`"))
	}
	p := &suilv1.Policy{}
	for _, entry := range listed.Fields() {
		p.Environments = append(p.Environments, r.environment(entry))
	}
	for _, env := range p.GetEnvironments() {
		r.checkFrom(p, env, listed.Get(env.GetName()).Get("from"))
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return p, nil
}

// reader gathers a file's mistakes. A value that has one reads as zero.
type reader struct{ problem.List }

func (r *reader) checkKeys(v *yamltree.Value, what string, known ...string) {
	r.Add(v.CheckKeys(what, known...))
	for _, entry := range v.Fields() {
		if entry.Value.IsNull() && slices.Contains(known, entry.Key) {
			r.Add(problem.Errorf(entry.Pos, "%q has no value", entry.Key))
		}
	}
}

// field reads the value of a key, if it has one.
func field[T any](r *reader, v *yamltree.Value, key string, as func(*yamltree.Value) (T, error)) (typed T) {
	if v = v.Get(key); !v.IsNull() {
		var err error
		typed, err = as(v)
		r.Add(problem.Prefix(key, err))
	}
	return typed
}

func (r *reader) environment(entry yamltree.Entry) *suilv1.Environment {
	v := entry.Value
	if !namePattern.MatchString(entry.Key) {
		r.Add(problem.Errorf(entry.Pos, "%.80q cannot name an environment", entry.Key).Hint("use up to 63 letters, digits and . _ -"))
	}
	r.checkKeys(v, entry.Key, "labels", "previous_labels", "from", "approvals", "plans_expire", "freezes")
	env := &suilv1.Environment{
		Name: entry.Key, Labels: r.labels(v, "labels"), From: field(r, v, "from", asLine), Approvals: field(r, v, "approvals", asApprovals),
		PlansExpire: durationpb.New(defaultPlansExpire), PreviousLabels: r.labels(v, "previous_labels"),
	}
	if len(env.GetLabels()) == 0 {
		r.Add(problem.Errorf(entry.Pos, "%.80s needs labels, which say what nodes are in it", entry.Key).Hint("such as labels: {env: prod}"))
	}
	if expire := field(r, v, "plans_expire", asLifetime); expire > 0 {
		env.PlansExpire = durationpb.New(expire)
	}
	for _, item := range v.Get("freezes").AsList() {
		env.Freezes = append(env.Freezes, r.freeze(item, entry.Pos))
	}
	return env
}

func (r *reader) labels(env *yamltree.Value, key string) map[string]string {
	v := env.Get(key)
	r.checkKeys(v, key, v.Keys()...)
	labels := map[string]string{}
	for _, label := range v.Fields() {
		if !site.IsLabelName(label.Key) {
			r.Add(problem.Errorf(label.Pos, "%.80q cannot name a label", label.Key).Hint("use letters, digits and _ . - /"))
		}
		labels[label.Key] = field(r, v, label.Key, asLine)
	}
	return labels
}

// checkFrom refuses a "from" that no revision could ever come through.
func (r *reader) checkFrom(p *suilv1.Policy, env *suilv1.Environment, v *yamltree.Value) {
	if env.GetFrom() == "" {
		return
	}
	source, err := Find(p, env.GetFrom())
	if err != nil {
		r.Add(problem.Errorf(v.Pos, "from: there is no environment %.80q", env.GetFrom()).Suggest(env.GetFrom(), Environments(p.GetEnvironments()).Names()))
		return
	}
	for range p.GetEnvironments() {
		switch {
		case source == env:
			r.Add(problem.Errorf(v.Pos, "from: this leads back to %s, so no revision could reach it", env.GetName()))
			return
		case len(env.GetLabels()) > 0 && matches(env, source.GetLabels()):
			r.Add(problem.Errorf(v.Pos, "from: every node of %s is in %s too, so no revision could reach either", source.GetName(), env.GetName()))
			return
		}
		if source, err = Find(p, source.GetFrom()); err != nil {
			return
		}
	}
}

func asLine(v *yamltree.Value) (string, error) {
	text, err := v.AsText()
	if text = strings.TrimSpace(text); err == nil && (text == "" || strings.ContainsFunc(text, unicode.IsControl)) {
		return "", v.Mismatch("one line of text")
	}
	return text, err
}

func asApprovals(v *yamltree.Value) (int32, error) {
	n, err := v.AsInt()
	if err == nil && (n < 0 || n > maxApprovals) {
		return 0, problem.Errorf(v.Pos, "%d is not between 0 and %d", n, maxApprovals)
	}
	return int32(n), err
}

func asLifetime(v *yamltree.Value) (time.Duration, error) {
	d, err := v.AsDuration()
	if err == nil && d <= 0 {
		return 0, v.Mismatch("a duration above zero")
	}
	return d, err
}
