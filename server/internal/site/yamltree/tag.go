package yamltree

import (
	"encoding/base64"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"suil.dev/suil/server/internal/problem"
)

// tagged applies the tag of n to v, which was built from n and is not yet shared.
func (b *builder) tagged(n *yaml.Node, v *Value) *Value {
	switch tag := writtenTag(n); tag {
	case "":
	case "!!null", "!!str", "!!map", "!!seq", "!!bool", "!!int", "!!float":
		return b.coreTagged(tag, v)
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.Value), ""))
		if err != nil || n.Kind != yaml.ScalarNode {
			return b.fail(problem.Errorf(v.Pos, "!!binary takes base64"))
		}
		return NewText(v.Pos, string(data))
	case string(TagReplace), string(TagAppend), string(TagMerge), string(TagDelete):
		v.Tag = Tag(tag)
	case tagLookup:
		if v.Kind != Map {
			return b.fail(problem.Errorf(v.Pos, "!LOOKUP takes a map").Hint("for example: !LOOKUP {field: vars.address, role: web}"))
		}
		v.Kind = Lookup
	case tagEncrypted:
		if n.Kind != yaml.ScalarNode {
			return b.fail(problem.Errorf(v.Pos, "a secret is written !ENC[...], with no space before the bracket"))
		}
	default:
		return b.fail(unknownTag(b.pos(n), tag))
	}
	return v
}

// unknownTag quotes the tag only if it resembles a known one, since it may well
// be a password that starts with "!" and lacks its quotes.
func unknownTag(pos problem.Pos, tag string) error {
	known := []string{string(TagReplace), string(TagAppend), string(TagMerge), string(TagDelete), tagLookup}
	word, _, glued := strings.Cut(tag, "[")
	switch {
	case word == tagEncrypted:
		return problem.Errorf(pos, `the secret is not valid base64, or lacks its "]"`)
	case insteadOfTag[tag] != "":
		return problem.Errorf(pos, "the tag %s is not supported", tag).Hint("%s", insteadOfTag[tag])
	case strings.HasPrefix(tag, "!!python/"):
		return problem.Errorf(pos, "the tags of Python's objects are not supported").Hint("remove the tag, or write the file with yaml.safe_dump")
	case word == "!vault":
		return problem.Errorf(pos, "!vault marks a secret of Ansible Vault, which Suil cannot open").
			Hint("pipe its plaintext into `suilctl secret encrypt`, and paste the result here")
	case word == TagDecrypted:
		return problem.Errorf(pos, "!DEC marks a secret that is not encrypted").
			Hint("`suilctl secret edit` encrypts each value written as !DEC \"text\"")
	case glued && slices.Contains(known, word):
		return problem.Errorf(pos, `%s needs a space before "["`, word)
	case problem.Closest(tag, known) != "":
		return problem.Errorf(pos, "unknown tag %s", tag).Suggest(tag, known)
	}
	return problem.Errorf(pos, "unknown tag").
		Hint(`the tags are %s and !ENC[...]; quote text that starts with "!"`, strings.Join(known, ", "))
}

// scalarType is the type that one of YAML's own tags gives a scalar.
type scalarType uint8

const (
	untyped scalarType = iota
	boolType
	intType
	floatType
)

// coreTagged applies one of YAML's own tags. Its errors do not quote the value, which may be a password.
func (b *builder) coreTagged(tag string, v *Value) *Value {
	var fits bool
	var takes string
	switch tag {
	case "!!null":
		fits, takes = v.Kind == Null || v.Kind == Scalar && spellsNull(v.Text), "no value"
		v = &Value{Pos: v.Pos}
	case "!!str":
		fits, takes = v.Kind == Scalar, "text"
	case "!!map":
		fits, takes = v.Kind == Map || v.Kind == Null, "a map"
	case "!!seq":
		fits, takes = v.Kind == List || v.Kind == Null, "a list"
	case "!!bool":
		_, err := v.AsBool()
		fits, takes, v.declared, v.Quoted = err == nil, "true or false", boolType, false
	case "!!int":
		_, err := v.AsInt()
		fits, takes, v.declared, v.Quoted = err == nil, "a whole number that fits in 64 bits", intType, false
	case "!!float":
		_, err := v.AsFloat()
		fits, takes, v.declared, v.Quoted = err == nil, "a finite number", floatType, false
	}
	if !fits && !b.overLimit() {
		return b.fail(problem.Errorf(v.Pos, "%s takes %s", tag, takes).Hint("change the value, or remove the tag"))
	}
	return v
}

// insteadOfTag says what to write for the types of YAML 1.1 that Suil lacks.
var insteadOfTag = map[string]string{
	"!!timestamp": "remove the tag: a date is text",
	"!!set":       "write a list, such as [a, b]",
	"!!omap":      "write a map, such as {a: 1, b: 2}: it keeps the order of its keys",
	"!!pairs":     "remove the tag, which leaves a list of maps",
}
