package ledger

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/ledger/internal/wildcard"
)

// namesResource reports whether a pattern stands for a resource: as kind[name], by its
// name alone, or by the file that it edits.
func namesResource(pattern string, id *suilv1.ResourceId, path string) bool {
	if asked, ok := phrase.ParseResource(pattern); ok &&
		wildcard.Match(strings.ToLower(asked.GetKind()), strings.ToLower(id.GetKind())) && wildcard.Match(asked.GetName(), id.GetName()) {
		return true
	}
	return wildcard.Match(pattern, id.GetName()) || path != "" && wildcard.Match(pattern, path)
}

// factTest asks that the fact at a path fit a pattern. Where the path passes a
// list, one item is enough.
type factTest struct {
	path    []protoreflect.FieldDescriptor
	pattern string
}

func parseFactTests(wanted map[string]string) ([]factTest, error) {
	var tests []factTest
	for path, pattern := range wanted {
		test := factTest{pattern: pattern}
		within := new(suilv1.Facts).ProtoReflect().Descriptor()
		for step := range strings.SplitSeq(strings.TrimPrefix(path, "facts."), ".") {
			if within == nil || within.Fields().ByName(protoreflect.Name(step)) == nil {
				return nil, noSuchFact(path, within)
			}
			field := within.Fields().ByName(protoreflect.Name(step))
			test.path, within = append(test.path, field), field.Message()
		}
		if within != nil {
			return nil, noSuchFact(path, within)
		}
		tests = append(tests, test)
	}
	return tests, nil
}

func noSuchFact(path string, within protoreflect.MessageDescriptor) error {
	if within == nil {
		return fault.Invalid.Errorf("there is no fact %q", path)
	}
	keys := make([]string, within.Fields().Len())
	for i := range keys {
		keys[i] = string(within.Fields().Get(i).Name())
	}
	return fault.Invalid.Errorf("%q is not a single fact", path).Hint("the keys there are %s", strings.Join(keys, ", "))
}

func (t factTest) holds(facts *suilv1.Facts) bool {
	return facts != nil && t.holdsAt(protoreflect.ValueOfMessage(facts.ProtoReflect()), t.path)
}

func (t factTest) holdsAt(v protoreflect.Value, path []protoreflect.FieldDescriptor) bool {
	if len(path) == 0 {
		return wildcard.Match(strings.ToLower(t.pattern), strings.ToLower(v.String()))
	}
	v = v.Message().Get(path[0])
	if !path[0].IsList() {
		return t.holdsAt(v, path[1:])
	}
	for i := range v.List().Len() {
		if t.holdsAt(v.List().Get(i), path[1:]) {
			return true
		}
	}
	return false
}
