package jinja

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// operators are those that mean the same in Starlark.
var operators = map[string]syntax.Token{
	"+": syntax.PLUS, "-": syntax.MINUS, "*": syntax.STAR, "/": syntax.SLASH, "//": syntax.SLASHSLASH, "%": syntax.PERCENT,
	"==": syntax.EQL, "!=": syntax.NEQ, "<": syntax.LT, "<=": syntax.LE, ">": syntax.GT, ">=": syntax.GE,
	"in": syntax.IN, "not in": syntax.NOT_IN,
}

type unary struct {
	place
	op string
	x  expression
}

func (u *unary) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	v, err := r.value(u.x, s)
	switch {
	case err != nil:
		return nil, err
	case u.op == "not":
		return !v.Truth(), nil
	}
	return starlark.Unary(operators[u.op], v)
}

type binary struct {
	place
	op   string
	x, y expression
}

func (b *binary) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	if b.op == "and" || b.op == "or" {
		x, err := r.value(b.x, s)
		if err != nil || bool(x.Truth()) == (b.op == "or") {
			return x, err
		}
		return r.lenient(b.y, s)
	}
	x, y, err := r.pair(b.x, b.y, s)
	if err != nil {
		return nil, err
	}
	var z starlark.Value
	switch format, isText := x.(starlark.String); {
	case b.op == "~":
		z, err = join(starlark.Tuple{x, y}, "")
	case b.op == "**":
		z, err = power(x, y)
	case b.op == "%" && isText:
		z, err = printf(string(format), y)
	default:
		return sandbox.Binary(r.thread, operators[b.op], x, y)
	}
	if err != nil {
		return nil, err
	}
	return z, sandbox.Charge(r.thread, z)
}

func power(x, y starlark.Value) (starlark.Value, error) {
	base, baseOK := starlark.AsFloat(x)
	exponent, exponentOK := starlark.AsFloat(y)
	if !baseOK || !exponentOK {
		return nil, fmt.Errorf("unknown binary op: %s ** %s", x.Type(), y.Type())
	}
	approximate := math.Pow(base, exponent)
	if math.IsInf(approximate, 0) || math.IsNaN(approximate) {
		return nil, errors.New("the power is out of range")
	}
	i, baseOK := x.(starlark.Int)
	j, exponentOK := y.(starlark.Int)
	if baseOK && exponentOK && exponent >= 0 {
		return starlark.MakeBigInt(new(big.Int).Exp(i.BigInt(), j.BigInt(), nil)), nil
	}
	return starlark.Float(approximate), nil
}

// comparison is a chain such as 0 < x <= 10.
type comparison struct {
	place
	ops      []string
	operands []expression
}

func (c *comparison) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	x, err := r.value(c.operands[0], s)
	if err != nil {
		return nil, err
	}
	for i, op := range c.ops {
		y, err := r.value(c.operands[i+1], s)
		if err != nil {
			return nil, err
		}
		if holds, err := r.compare(op, x, y); err != nil || !holds {
			return starlark.False, err
		}
		x = y
	}
	return starlark.True, nil
}

func (r *renderer) compare(op string, x, y starlark.Value) (bool, error) {
	if op != "in" && op != "not in" {
		return sandbox.Compare(operators[op], x, y)
	}
	v, err := sandbox.Binary(r.thread, operators[op], x, y)
	return v == starlark.True, err
}
