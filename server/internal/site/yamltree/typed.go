package yamltree

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"suil.dev/suil/internal/input"
	"suil.dev/suil/server/internal/problem"
)

// AsList returns the items of a list. One value stands for a list of itself.
func (v *Value) AsList() []*Value {
	switch {
	case v.IsNull():
		return nil
	case v.Kind == List:
		return v.Items
	}
	return []*Value{v}
}

// AsText returns a scalar as it was written.
func (v *Value) AsText() (string, error) {
	if !v.Is(Scalar) {
		return "", v.Mismatch("text")
	}
	return v.Text, nil
}

// AsBool reads true, yes or on, and false, no or off, in any case.
func (v *Value) AsBool() (bool, error) {
	switch strings.ToLower(v.word()) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, v.Mismatch("true or false")
}

var (
	decimalPattern  = regexp.MustCompile(`^[-+]?[0-9]+(_[0-9]+)*$`)
	prefixedPattern = regexp.MustCompile(`^0(x[0-9a-fA-F]+|o[0-7]+)$`)
	floatPattern    = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
)

// AsInt reads a whole number. It is decimal, even with leading zeros, unless it
// starts with 0x or 0o.
func (v *Value) AsInt() (int64, error) {
	word, base := v.word(), 0
	if decimalPattern.MatchString(word) {
		word, base = strings.ReplaceAll(word, "_", ""), 10
	} else if !prefixedPattern.MatchString(word) {
		return 0, v.Mismatch("a whole number")
	}
	n, err := strconv.ParseInt(word, base, 64)
	if err != nil {
		return 0, v.Mismatch("a whole number that fits in 64 bits")
	}
	return n, nil
}

// AsFloat reads a finite number.
func (v *Value) AsFloat() (float64, error) {
	if n, err := v.AsInt(); err == nil {
		return float64(n), nil
	}
	f, err := strconv.ParseFloat(v.word(), 64)
	if err != nil || !floatPattern.MatchString(v.word()) {
		return 0, v.Mismatch("a number")
	}
	return f, nil
}

// AsMode reads a file mode, which is octal whether typed 644, 0644 or 0o644.
func (v *Value) AsMode() (uint32, error) {
	mode, err := strconv.ParseUint(strings.TrimPrefix(v.word(), "0o"), 8, 12)
	if err != nil {
		return 0, v.Mismatch("an octal mode such as 0644")
	}
	return uint32(mode), nil
}

// AsDuration reads a duration such as 90s, 1h30m or 7d. A bare number is seconds.
func (v *Value) AsDuration() (time.Duration, error) {
	d, err := input.Duration(v.word())
	if err != nil {
		return 0, v.Mismatch("a duration such as 30s, 15m, 2h or 1d")
	}
	return d, nil
}

// word returns the text of a scalar without space around it, and "" for
// anything else, which no type accepts.
func (v *Value) word() string {
	if !v.Is(Scalar) {
		return ""
	}
	return strings.TrimSpace(v.Text)
}

// Mismatch returns the error for a value that is not what was expected, such as "a list".
func (v *Value) Mismatch(expected string) *problem.Error {
	var pos problem.Pos
	if v != nil {
		pos = v.Pos
	}
	return problem.Errorf(pos, "expected %s, found %s", expected, v.describe())
}

func (v *Value) describe() string {
	switch {
	case v == nil:
		return Null.String()
	case v.Kind == Scalar:
		return fmt.Sprintf("%.60q", v.Text)
	}
	return v.Kind.String()
}
