package jinja

import (
	"errors"
	"fmt"
	"html"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

func builtinFilters() map[string]filter {
	return map[string]filter{
		"abs": helperFilter(starlark.Universe["abs"]), "float": toFloat, "int": toInt, "round": round,

		"d": fallback, "default": fallback, "mandatory": mandatory, "ternary": ternary,

		"capitalize": plain(capitalize), "center": onText(center), "e": plain(html.EscapeString), "escape": plain(html.EscapeString),
		"format": format, "hash": hashFilter, "lower": plain(strings.ToLower), "replace": onText(replace), "safe": plain(strings.Clone),
		"split": split, "string": plain(strings.Clone), "title": plain(title), "trim": onText(trim),
		"truncate": onText(truncate), "upper": plain(strings.ToUpper), "urlencode": urlencode,

		"count": count, "length": count, "reverse": reverse, "items": entries, "dictsort": dictsort,

		"batch": onList(batch), "first": end(0), "flatten": onList(flatten), "groupby": onList(groupBy),
		"join": onList(joinItems), "last": end(-1), "list": onList(toList), "map": onList(mapItems),
		"max": onList(extreme(-1)), "min": onList(extreme(1)), "sort": onList(sortItems), "sum": onList(sum),
		"unique": onList(unique),

		"bool": toBool, "combine": combine, "dict2items": dictToItems, "items2dict": onList(itemsToDict),
		"difference": onList(setOperation(difference)), "intersect": onList(setOperation(intersect)),
		"symmetric_difference": onList(setOperation(symmetricDifference)),
		"extract":              extract, "product": product, "subelements": onList(subelements), "type_debug": typeName,
		"union": onList(setOperation(union)), "zip": helperFilter(sandbox.Builtins()["zip"]),

		"reject": onList(selectItems(false, false)), "rejectattr": onList(selectItems(false, true)),
		"select": onList(selectItems(true, false)), "selectattr": onList(selectItems(true, true)),
	}
}

// absent says whether a value is undefined, or None as an unset key of the config is.
func absent(v starlark.Value) bool {
	_, missing := v.(undefined)
	return missing || v == starlark.None
}

func fallback(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	var value, ifFalse starlark.Value = starlark.String(""), starlark.False
	if err := a.unpack("default_value?", &value, "boolean?", &ifFalse); err != nil {
		return nil, err
	}
	if absent(in) || bool(ifFalse.Truth() && !in.Truth()) {
		return value, nil
	}
	return in, nil
}

func mandatory(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	message := "a mandatory value is not set"
	if err := a.unpack("msg?", &message); err != nil || !absent(in) {
		return in, err
	}
	return nil, errors.New(message)
}

func ternary(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	if err := defined(in); err != nil {
		return nil, err
	}
	var yes, no, unset starlark.Value
	if err := a.unpack("true_val", &yes, "false_val", &no, "none_val??", &unset); err != nil || in.Truth() {
		return yes, err
	}
	if in == starlark.None && unset != nil {
		return unset, nil
	}
	return no, nil
}

func split(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	s, err := text(in)
	if err != nil {
		return nil, err
	}
	return r.stringMethod(s, "split")(a)
}

func count(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	n := length(in)
	if n < 0 {
		return nil, fmt.Errorf("%s has no length", in.Type())
	}
	return starlark.MakeInt(n), a.unpack()
}

// asNumber reads a number, a boolean, or text that holds a number.
func asNumber(v starlark.Value) (float64, bool) {
	switch v := v.(type) {
	case starlark.String:
		f, err := strconv.ParseFloat(strings.TrimSpace(string(v)), 64)
		return f, err == nil && !math.IsInf(f, 0) && !math.IsNaN(f)
	case starlark.Bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return starlark.AsFloat(v)
}

func toInt(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	var otherwise starlark.Value = starlark.MakeInt(0)
	base := 10
	if err := a.unpack("default?", &otherwise, "base?", &base); err != nil {
		return nil, err
	}
	switch in := in.(type) {
	case starlark.Int:
		return in, nil
	case starlark.String:
		prefix := map[int]string{2: "0b", 8: "0o", 16: "0x"}[base]
		if i, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(string(in)), prefix), base, 64); err == nil {
			return starlark.MakeInt64(i), nil
		}
	}
	if f, ok := asNumber(in); ok {
		return starlark.NumberToInt(starlark.Float(f))
	}
	return otherwise, nil
}

func toFloat(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	var otherwise starlark.Value = starlark.Float(0)
	err := a.unpack("default?", &otherwise)
	if f, ok := asNumber(in); ok {
		return starlark.Float(f), err
	}
	return otherwise, err
}

func round(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	var precision int8
	method := "common"
	if err := a.unpack("precision?", &precision, "method?", &method); err != nil {
		return nil, err
	}
	f, ok := starlark.AsFloat(in)
	if !ok {
		return nil, fmt.Errorf("round: got %s, want a number", in.Type())
	}
	// Adding 0 turns -0 into 0.
	switch scale := math.Pow10(int(precision)); method {
	case "ceil":
		return starlark.Float((math.Ceil(f*scale) + 0) / scale), nil
	case "floor":
		return starlark.Float((math.Floor(f*scale) + 0) / scale), nil
	case "common":
		if precision < 0 && !math.IsInf(f, 0) && !math.IsNaN(f) {
			return roundToTens(in, -int64(precision)), nil
		}
		if _, whole := in.(starlark.Int); whole {
			return in, nil
		}
		f, err := strconv.ParseFloat(strconv.FormatFloat(f, 'f', int(precision), 64), 64)
		return starlark.Float(f), err
	}
	return nil, errors.New(`round: the method is "common", "ceil" or "floor"`)
}

// roundToTens rounds a finite number so that it ends in that many zeros. A tie goes to the even side.
func roundToTens(v starlark.Value, zeros int64) starlark.Value {
	f, _ := starlark.AsFloat(v)
	exact := new(big.Rat).SetFloat64(f)
	i, whole := v.(starlark.Int)
	if whole {
		exact.SetInt(i.BigInt())
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(zeros), nil)
	divisor := new(big.Int).Mul(unit, exact.Denom())
	units, rest := new(big.Int).DivMod(exact.Num(), divisor, new(big.Int))
	if side := rest.Lsh(rest, 1).Cmp(divisor); side > 0 || side == 0 && units.Bit(0) == 1 {
		units.Add(units, big.NewInt(1))
	}
	rounded := starlark.MakeBigInt(units.Mul(units, unit))
	if whole {
		return rounded
	}
	return starlark.Float(math.Copysign(float64(rounded.Float()), f))
}

// hashFilter is Ansible's hash filter. It cannot be a helper, since Starlark has its own function called hash.
func hashFilter(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	algorithm := "sha1"
	if err := a.unpack("hashtype?", &algorithm); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"md5", "sha1", "sha256", "sha512"}, algorithm) || r.filters[algorithm] == nil {
		return nil, fmt.Errorf("hash: %q is not md5, sha1, sha256 or sha512", algorithm)
	}
	return r.filters[algorithm](r, in, arguments{name: algorithm})
}
