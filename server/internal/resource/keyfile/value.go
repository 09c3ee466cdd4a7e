package keyfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a value.
type Kind int

// The kinds of value, which are those of JSON.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

// Value is what a key is set to.
type Value struct {
	Kind Kind
	// Text is a string itself, a number as JSON writes it, or "true" or "false".
	Text string
	// Items are those of a list or a map, and Keys names those of a map.
	Items []Value
	Keys  []string
}

// Equal reports whether two values mean the same. The order of a map and the spelling of a number do not count.
func (v Value) Equal(other Value) bool {
	switch {
	case v.Kind != other.Kind:
		return false
	case v.Kind == Number:
		return sameNumber(v.Text, other.Text)
	case v.Kind == Map:
		own, others := v.byKey(), other.byKey()
		for key, item := range own {
			if match, found := others[key]; !found || !item.Equal(match) {
				return false
			}
		}
		return len(own) == len(others)
	}
	return v.Text == other.Text && slices.EqualFunc(v.Items, other.Items, Value.Equal)
}

// byKey returns a map's items. Of two with one key, the later counts.
func (v Value) byKey() map[string]Value {
	items := make(map[string]Value, len(v.Keys))
	for i, key := range v.Keys {
		items[key] = v.Items[i]
	}
	return items
}

// decimal leaves out numbers with a leading zero, which many programs read as octal.
var decimal = regexp.MustCompile(`^(-?)(0|[1-9][0-9]*)(?:\.([0-9]+))?(?:[eE]([-+]?[0-9]{1,9}))?$`)

// sameNumber compares two numbers exactly, however many digits they have.
func sameNumber(a, b string) bool { return a == b || normalNumber(a) == normalNumber(b) }

// normalNumber returns a number as its significant digits and an exponent, and other text in quotes.
func normalNumber(text string) string {
	parts := decimal.FindStringSubmatch(text)
	if parts == nil {
		return strconv.Quote(text)
	}
	sign, digits, fraction := parts[1], parts[2]+parts[3], parts[3]
	exponent, _ := strconv.Atoi(parts[4]) // It is 0 if there is none.
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	exponent += len(digits) - len(significant) - len(fraction)
	return sign + strings.TrimLeft(significant, "0") + "e" + strconv.Itoa(exponent)
}
