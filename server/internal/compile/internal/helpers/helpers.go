// Package helpers has the helpers of the module language: encodings, hashes,
// regular expressions and addresses. Each is a function in Starlark, and both a
// function and a filter in templates. All are pure.
package helpers

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"regexp"
	"slices"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// Helpers returns them all, by name.
func Helpers() starlark.StringDict {
	return builtins(map[string]helper{
		"b64encode": onText(b64encode), "b64decode": b64decode,
		"md5": hashed(md5.New), "sha1": hashed(sha1.New), "sha256": hashed(sha256.New), "sha512": hashed(sha512.New),
		"to_json": toJSON(jsonLayout{}), "to_nice_json": toJSON(jsonLayout{indent: 4, sorted: true}),
		"tojson": toJSON(jsonLayout{sorted: true}), "from_json": fromJSON,
		"to_yaml": toYAML(2, false), "to_nice_yaml": toYAML(4, true), "from_yaml": fromYAML,
		"quote": quote, "indent": indenter(plainLines), "comment": comment, "basename": onText(basename), "dirname": onText(dirname),
		"regex_replace": regexReplace, "regex_search": regexSearch, "regex_findall": regexFindAll, "regex_escape": onText(regexp.QuoteMeta),
		"is_ip": isIP, "is_cidr": isCIDR, "ip_version": onNetwork(ipVersion), "ip_address": onNetwork(ipAddress), "ip_wrap": onText(ipWrap),
		"cidr_network": onNetwork(cidrNetwork), "cidr_netmask": onNetwork(cidrNetmask), "cidr_prefix": onNetwork(cidrPrefix),
		"cidr_host": cidrHost, "cidr_contains": cidrContains,
	})
}

func builtins(helpers map[string]helper) starlark.StringDict {
	named := starlark.StringDict{}
	for name, f := range helpers {
		named[name] = starlark.NewBuiltin(name, f.call)
	}
	return named
}

// A helper reads its arguments with unpack, as with starlark.UnpackArgs.
type (
	helper func(unpack unpacker) (starlark.Value, error)

	unpacker func(pairs ...any) error
)

func (h helper) call(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if err := sandbox.CheckSize(append(slices.Concat(kwargs...), args...)); err != nil {
		return nil, fmt.Errorf("%s: %w", b.Name(), err)
	}
	var misuse error
	result, err := h(func(pairs ...any) error {
		misuse = starlark.UnpackArgs(b.Name(), args, kwargs, pairs...)
		return misuse
	})
	switch {
	case misuse != nil:
		return nil, misuse
	case err != nil:
		return nil, fmt.Errorf("%s: %w", b.Name(), err)
	}
	return result, sandbox.Charge(thread, result)
}

// text is an argument that is a string, or a number taken as its digits.
type text string

func (t *text) Unpack(v starlark.Value) error {
	switch v := v.(type) {
	case starlark.String:
		*t = text(v)
	case starlark.Bytes:
		*t = text(v)
	case starlark.Int, starlark.Float:
		*t = text(v.String())
	default:
		return fmt.Errorf("got %s, want string", v.Type())
	}
	return nil
}

// only reads the argument of a helper that takes nothing but text.
func (unpack unpacker) only() (string, error) {
	var s text
	err := unpack("text", &s)
	return string(s), err
}

// onText makes a helper of a function from text to text.
func onText(f func(string) string) helper {
	return func(unpack unpacker) (starlark.Value, error) {
		s, err := unpack.only()
		return starlark.String(f(s)), err
	}
}

// asSequence takes anything but a sequence as a sequence of one.
func asSequence(v starlark.Value) starlark.Sequence {
	if list, ok := v.(starlark.Sequence); ok {
		return list
	}
	return starlark.Tuple{v}
}
