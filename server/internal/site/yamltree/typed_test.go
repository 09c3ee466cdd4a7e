package yamltree

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// reads checks what each spelling reads as; "" stands for an error.
func reads[T any](t *testing.T, as func(*Value) (T, error), format string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		got := ""
		if typed, err := as(parse(t, "a: "+text).Get("a")); err == nil {
			got = fmt.Sprintf(format, typed)
		} else if !strings.HasPrefix(fault.Text(err), "a.yaml:1:") {
			t.Errorf("%s: an error with no place: %v", text, err)
		}
		if got != want {
			t.Errorf("%s reads as %q, want %q", text, got, want)
		}
	}
}

func TestTheReaderChoosesTheType(t *testing.T) {
	reads(t, (*Value).AsText, "%s", map[string]string{"no": "no", "3006.10": "3006.10", "007": "007", "1e3": "1e3", "[a]": ""})
	reads(t, (*Value).AsBool, "%t", map[string]string{"no": "false", "Yes": "true", "ON": "true", "'off'": "false", "y": "", "1": "", "": ""})
	reads(t, (*Value).AsInt, "%d", map[string]string{
		"010": "10", "-3": "-3", "'8080'": "8080", "1_000": "1000", "0x1F": "31", "0o17": "15", "1.0": "", "1,000": "", "9223372036854775808": "",
	})
	reads(t, (*Value).AsFloat, "%v", map[string]string{"1.10": "1.1", "2": "2", "1e3": "1000", "inf": "", "1e999": ""})
	reads(t, (*Value).AsDuration, "%s", map[string]string{
		"30": "30s", "1h 30m": "1h30m0s", "2d": "48h0m0s", "1d12h": "36h0m0s", "-1s": "", "1d5": "", "soon": "", "''": "",
	})
}

func TestAModeIsOctalHoweverItIsTyped(t *testing.T) {
	reads(t, (*Value).AsMode, "%04o", map[string]string{
		"644": "0644", "0644": "0644", "0o644": "0644", `"644"`: "0644", "2755": "2755", "648": "", "0x1a4": "", "17777": "", "rw-": "",
	})
}

func TestGuessFollowsYAML12(t *testing.T) {
	kind := func(v *Value) (string, error) {
		return strings.TrimPrefix(fmt.Sprintf("%T", v.Guess().GetKind()), "*suilv1.Value_"), nil
	}
	reads(t, kind, "%s", map[string]string{
		"true": "BoolValue", "no": "StringValue", "'true'": "StringValue", "-12": "IntValue", "'12'": "StringValue",
		"1.5": "FloatValue", "1.0": "FloatValue", "1.10": "StringValue", "0644": "StringValue", "0o644": "StringValue",
		"1e3": "StringValue", "22:22": "StringValue", "2024-01-02": "StringValue", "!!binary /w==": "BytesValue",
		"999999.5": "FloatValue", "1234567.5": "StringValue", "0.0001": "FloatValue", "0.00001": "StringValue", "10000000000000000.0": "StringValue",
		"!!float 1.10": "FloatValue", "!!float 1": "FloatValue", "!!int 0x10": "IntValue", "!!bool yes": "BoolValue",
	})
}

func TestAGuessedNumberPrintsBackAsTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[-+]?[0-9]{0,22}(\.[0-9]{0,20})?(e-?[0-9])?`).Draw(t, "number")
		if got := printed((&Value{Kind: Scalar, Text: text}).Guess()); got != text {
			t.Fatalf("prints as %q", got)
		}
	})
}

func TestAt(t *testing.T) {
	v := parse(t, "{s: {net: 0, net.core.max: 1}, users: [{name: a.b, uid: 2}, x]}")
	for path, want := range map[string]string{
		"s.net.core.max": "1", "users.a.b.uid": "2", "users.0.uid": "2", "users.1": "x", "users.2": "gone", "s.ne": "gone",
	} {
		if got := flow(v.At(path)); got != want {
			t.Errorf("At(%q) = %s, want %s", path, got, want)
		}
	}
}

// printed returns a scalar as a template would print it, if it needs no exponent.
func printed(v *suilv1.Value) string {
	switch kind := v.GetKind().(type) {
	case *suilv1.Value_IntValue:
		return strconv.FormatInt(kind.IntValue, 10)
	case *suilv1.Value_FloatValue:
		if kind.FloatValue == math.Trunc(kind.FloatValue) {
			return fmt.Sprintf("%.1f", kind.FloatValue)
		}
		return strconv.FormatFloat(kind.FloatValue, 'f', -1, 64)
	}
	return v.GetStringValue()
}
