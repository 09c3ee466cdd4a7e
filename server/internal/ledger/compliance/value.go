package compliance

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/resource/catalog"
)

const (
	withheld = "(withheld)"
	// maxText is how many bytes are shown of one attribute or message. The report has the rest.
	maxText = 500
)

// describe returns what a resource says of a node, such as `owner=root mode=0600`.
func describe(r *suilv1.Resource) string {
	var parts []string
	for _, a := range r.GetAttributes() {
		switch a.GetKey() {
		case "validate", "validate_set", "sensitive", "follow", "match", "timeout": // These say how, not what.
		default:
			parts = append(parts, a.GetKey()+"="+show(a.GetValue()))
		}
	}
	return cmp.Or(strings.Join(parts, " "), "state=present")
}

func show(v *suilv1.Value) string {
	switch v := v.GetKind().(type) {
	case *suilv1.Value_SecretDigest:
		return withheld
	case *suilv1.Value_StringValue:
		return quote(v.StringValue)
	}
	return shorten(catalog.Format(v))
}

// found returns what a node had in place of the wanted attributes, in the same form.
func found(changes []*suilv1.Change) string {
	const most = 10
	var parts []string
	for _, c := range changes[:min(len(changes), most)] {
		switch name := c.GetAttribute(); {
		case c.GetSensitive():
			parts = append(parts, name+"="+withheld)
		case name == "run":
			parts = append(parts, "the command needs to run")
		case c.GetDiff() != "":
			parts = append(parts, name+differences(c.GetDiff()))
		case c.GetBefore() != "":
			parts = append(parts, name+"="+quote(c.GetBefore()))
		case c.GetAfter() == "":
			parts = append(parts, name+" differs")
		}
	}
	if len(changes) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(changes)-most))
	}
	if len(parts) == 0 && len(changes) > 0 {
		return changes[0].GetAttribute() + " is missing"
	}
	return strings.Join(parts, " ")
}

// differences sums up a unified diff as the lines that the node has too many, and those it lacks.
func differences(diff string) (text string) {
	lines := strings.Split(diff, "\n")
	lines = lines[max(0, slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "@@") })):]
	for _, side := range [][2]string{{"-", " has "}, {"+", " lacks "}} {
		var picked []string
		for _, line := range lines {
			if rest, ok := strings.CutPrefix(line, side[0]); ok {
				picked = append(picked, rest)
			}
		}
		if len(picked) > 0 {
			text += side[1] + strconv.Quote(shorten(strings.Join(picked, "\n")))
		}
	}
	return cmp.Or(text, " differs")
}

// quote leaves a plain word as it is.
func quote(text string) string {
	quoted := strconv.Quote(shorten(text))
	if text == "" || strings.Contains(text, " ") || len(quoted) != len(text)+2 || len(text) > maxText {
		return quoted
	}
	return text
}

func shorten(text string) string { return phrase.Clip(text, maxText) }

// contentHash is the long form of what a change to a file's content shows as its old value.
func contentHash(content string) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
}
