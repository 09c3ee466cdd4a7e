package schema

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// choose settles which rules apply to a value, and converts it by them. Of the alternatives of
// anyOf or oneOf it prefers one that accepts the value, then one of the value's natural type,
// then one that is not a list. If none accepts it, the error is that of the closest.
func (t *Typer) choose(rs rules, v *yamltree.Value, path string, depth int) (Typed, error) {
	choices := rs.choices()
	if choices == nil {
		if c := rs.undecided(); c != nil {
			return t.decide(c, rs, v, path, depth)
		}
		return t.convert(rs, v, path, depth)
	}
	var best result
	var bestScore []int
	for _, choice := range choices {
		chosen := rs.with(choice)
		typed, err := t.choose(chosen, v, path, depth)
		score := []int{oneIf(err == nil), oneIf(chosen.allow(natural(v))), oneIf(!slices.Contains(chosen.types(), "array"))}
		if err != nil {
			score = append(score, chosen.closeness(v)...)
		}
		if slices.Compare(score, bestScore) > 0 {
			best, bestScore = result{typed, err}, score
		}
	}
	if best.err != nil {
		if err := rs.selectsNone(choices, v, path); err != nil {
			return Typed{}, err
		}
	}
	return best.typed, best.err
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// closeness ranks an alternative that refuses a map. What counts first is the keys that select
// it, as `kind: {const: a}` does, and then how many keys it knows.
func (rs rules) closeness(v *yamltree.Value) []int {
	var selecting, known int
	for _, e := range v.Fields() {
		child, allowed := rs.key(e.Key)
		known += oneIf(allowed)
		if values, among := child.listed(e.Value); among {
			selecting++
		} else if values != nil {
			selecting--
		}
	}
	return []int{selecting, known}
}

// listed returns the values to which const or enum limits a scalar, and whether it is among them.
func (rs rules) listed(v *yamltree.Value) (values []any, among bool) {
	for _, r := range rs {
		switch {
		case r.own == nil || !v.Is(yamltree.Scalar):
			continue
		case r.own.Const != nil:
			values = []any{*r.own.Const}
		case r.own.Enum != nil:
			values = r.own.Enum.Values
		default:
			continue
		}
		if typed, err := rs.scalar(v); err != nil || r.own.Validate(plain(typed)) != nil {
			return values, false
		}
	}
	return values, values != nil
}

// selectsNone returns an error for a key whose value every alternative rules out, with all the
// values that they would take.
func (rs rules) selectsNone(choices []*rule, v *yamltree.Value, path string) error {
	for _, e := range v.Fields() {
		var wanted []any
		refusals := 0
		for _, choice := range choices {
			child, _ := rs.with(choice).key(e.Key)
			if values, among := child.listed(e.Value); values != nil && !among {
				wanted, refusals = append(wanted, values...), refusals+1
			}
		}
		if shared, _ := rs.key(e.Key); refusals == len(choices) {
			// If the key has a list of its own that rules the value out, the usual error names that list.
			if values, among := shared.listed(e.Value); values == nil || among {
				failure := &jsonschema.ValidationError{ErrorKind: &kind.Enum{Want: wanted}}
				return problem.Errorf(e.Value.Pos, "%s.%s: %s", path, e.Key, explain(failure)).Hint("%s", shared.description())
			}
		}
	}
	return nil
}
