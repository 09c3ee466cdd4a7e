// Package sandbox runs the Starlark of modules. It limits steps, time, memory and the size of
// values, lets the keys of a dict be read as attributes, and reads octal literals as file
// modes.
//
// The limits turn a mistake into an error. They are no defence against a site's author, whose
// code runs as root on the nodes anyway.
package sandbox

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// The limits on one evaluation of one module, its templates included.
const (
	MaxSteps = 20_000_000
	MaxText  = 16 << 20 // bytes in a string, or in a rendered template
	MaxItems = 1 << 20  // items in a list or a range
	MaxDepth = 100      // levels of nesting, in a value or in a template

	maxIntBits = 4096

	// Making a value costs a step for this many bytes, which bounds the memory
	// that many large values can take together.
	bytesPerStep = 64
	bytesPerItem = 16
)

// The errors for exceeding a limit.
var (
	ErrSteps = fmt.Errorf("the module takes more than %d steps", MaxSteps)
	ErrText  = fmt.Errorf("the text is longer than %d MiB", MaxText>>20)
	ErrItems = fmt.Errorf("the list has more than %d items", MaxItems)
	ErrDepth = fmt.Errorf("nested more than %d levels deep", MaxDepth)

	errSize   = fmt.Errorf("the value, written out, is longer than %d MiB", MaxText>>20)
	errNumber = errors.New("the number is too large")
)

// Spend counts work done outside the interpreter against the thread's steps.
func Spend(thread *starlark.Thread, steps int) error {
	thread.Steps += uint64(steps)
	if thread.Steps > MaxSteps {
		return ErrSteps
	}
	if a := attemptOf(thread); a != nil {
		return a.check(thread)
	}
	return nil
}

// Charge charges the thread for a new value, and refuses one that is too large.
func Charge(thread *starlark.Thread, v starlark.Value) error {
	switch v := v.(type) {
	case starlark.Int:
		if _, small := v.Int64(); !small && v.BigInt().BitLen() > maxIntBits {
			return errNumber
		}
	case starlark.String, starlark.Bytes, *starlark.List, starlark.Tuple:
		if err := fits(v, 1); err != nil {
			return err
		}
		size := starlark.Len(v)
		if !isText(v) {
			size *= bytesPerItem
		}
		return Spend(thread, size/bytesPerStep)
	}
	return nil
}

// ChargeTuple charges for v, if it is a tuple, and for the tuples inside it. Hashing
// or freezing reads each as often as it occurs, and cannot be interrupted.
func ChargeTuple(thread *starlark.Thread, v starlark.Value) error {
	tuple, ok := v.(starlark.Tuple)
	if !ok {
		return nil
	}
	for _, member := range tuple {
		if err := ChargeTuple(thread, member); err != nil {
			return err
		}
	}
	return Spend(thread, len(tuple))
}

// Binary is starlark.Binary within the limits.
func Binary(thread *starlark.Thread, op syntax.Token, x, y starlark.Value) (starlark.Value, error) {
	var err error
	switch op {
	case syntax.STAR:
		err = errors.Join(repeatFits(x, y), repeatFits(y, x))
	case syntax.PERCENT:
		format, _ := x.(starlark.String)
		err = checkFormatSize(y, strings.Count(string(format), "%("))
	case syntax.IN, syntax.NOT_IN:
		err = checkSearchSize(x, y)
	}
	if err != nil {
		return nil, err
	}
	z, err := starlark.Binary(op, x, y)
	if err != nil {
		return nil, err
	}
	return z, Charge(thread, z)
}

func repeatFits(sequence, count starlark.Value) error {
	n, ok := count.(starlark.Int)
	if !ok {
		return nil
	}
	return fits(sequence, math.Abs(float64(n.Float())))
}

// fits says whether v, repeated so many times, is within the limits.
func fits(v starlark.Value, times float64) error {
	switch size := float64(starlark.Len(v)) * times; {
	case isText(v) && size > MaxText:
		return ErrText
	case !isText(v) && size > MaxItems:
		return ErrItems
	}
	return nil
}

func isText(v starlark.Value) bool {
	switch v.(type) {
	case starlark.String, starlark.Bytes:
		return true
	}
	return false
}
