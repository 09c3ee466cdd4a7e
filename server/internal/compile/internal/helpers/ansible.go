package helpers

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"go.starlark.net/starlark"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// AnsibleFilters returns filters that give what Ansible's do, so that a role's template writes
// the same bytes. In a template, they take the place of the helpers that have the same names.
func AnsibleFilters() starlark.StringDict {
	return builtins(map[string]helper{
		"checksum": hashed(sha1.New), "comment": commentBlock, "to_uuid": toUUID, "urlsplit": urlSplit,
		"path_join": pathJoin, "splitext": splitExtension, "regex_escape": onText(escapeAsPython),
		"to_json": toJSON(jsonLayout{ascii: true}), "to_nice_json": toJSON(jsonLayout{indent: 4, sorted: true, ascii: true}),
		"to_yaml": toPyYAML(2, starlark.None), "to_nice_yaml": toPyYAML(4, starlark.False),
		"regex_replace": pyReplace, "regex_search": pyFind, "regex_findall": pyFindAll, "indent": indenter(pythonLines),
		"ipaddr": ipFilter(0), "ipv4": ipFilter(4), "ipv6": ipFilter(6), "ipwrap": wrapAddresses, "ipmath": ipMath, "nthhost": nthHost,
	})
}

// AnsibleTests returns Ansible's tests on text.
func AnsibleTests() starlark.StringDict {
	return builtins(map[string]helper{
		"version": versionTest, "version_compare": versionTest,
		"match": pyTest("match"), "search": pyTest("search"), "regex": pyTest("search"),
	})
}

// commentStyle is how a comment opens, marks each line and closes.
type commentStyle struct{ beginning, decoration, end string }

func findCommentStyle(name string) (commentStyle, error) {
	style, ok := map[string]commentStyle{
		"plain": {decoration: "# "}, "erlang": {decoration: "% "}, "c": {decoration: "// "},
		"cblock": {"/*", " * ", " */"}, "xml": {"<!--", " - ", "-->"},
	}[name]
	if !ok {
		return style, fault.Errorf("%.20q is not plain, c, cblock, erlang or xml", name).Hint("to start each line with that text, write decoration=%.20q", name)
	}
	return style, nil
}

// optional is an argument that is text, and whose default depends on other arguments.
type optional struct {
	text  string
	given bool
}

func (o *optional) Unpack(v starlark.Value) error {
	o.given = true
	return starlark.UnpackArg(v, &o.text)
}

func (o *optional) or(fallback string) string {
	if o.given {
		return o.text
	}
	return fallback
}

func commentBlock(unpack unpacker) (starlark.Value, error) {
	var s text
	var beginning, decoration, end, prefix, postfix optional
	name, newline, before, after := "plain", "\n", uint8(1), uint8(1)
	if err := unpack("text", &s, "style?", &name, "decoration?", &decoration, "beginning?", &beginning, "end?", &end,
		"prefix?", &prefix, "prefix_count?", &before, "postfix?", &postfix, "postfix_count?", &after, "newline?", &newline); err != nil {
		return nil, err
	}
	style, err := findCommentStyle(name)
	if err != nil {
		return nil, err
	}
	mark := decoration.or(style.decoration)
	bare := strings.TrimRight(mark, " \t\r\n")

	var lines []string
	if first := beginning.or(style.beginning); first != "" {
		lines = append(lines, first)
	}
	if above := prefix.or(bare); above != "" {
		if above == newline {
			above = ""
		}
		lines = append(lines, slices.Repeat([]string{above}, int(before))...)
	}
	body := strings.Split(string(s), newline)
	if (len(body)+int(before)+int(after))*(len(mark)+len(prefix.text)+len(postfix.text)+len(newline)) > sandbox.MaxText {
		return nil, sandbox.ErrText
	}
	for i, line := range body {
		if line == "" && i < len(body)-1 {
			lines = append(lines, bare)
		} else {
			lines = append(lines, mark+line)
		}
	}
	lines = append(lines, slices.Repeat([]string{postfix.or(bare)}, int(after))...)
	if last := end.or(style.end); last != "" {
		lines = append(lines, last)
	}
	return starlark.String(strings.Join(lines, newline)), nil
}

func toUUID(unpack unpacker) (starlark.Value, error) {
	var name text
	namespace := "361E6D51-FAEC-444A-9079-341386DA8E2E" // Ansible's own
	if err := unpack("string", &name, "namespace?", &namespace); err != nil {
		return nil, err
	}
	space, err := uuid.Parse(namespace)
	return starlark.String(uuid.NewSHA1(space, []byte(name)).String()), err
}

// urlParts splits a URL as RFC 3986 does, and unlike net/url, decodes nothing.
var urlParts = regexp.MustCompile(`(?s)^(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://((?:([^/?#:]*)(?::([^/?#]*))?@)?([^/?#]*)))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$`)

func urlSplit(unpack unpacker) (starlark.Value, error) {
	var address, query string
	if err := unpack("value", &address, "query?", &query); err != nil {
		return nil, err
	}
	m := urlParts.FindStringSubmatch(address)
	orNone := func(s string) starlark.Value {
		if s == "" {
			return starlark.None
		}
		return starlark.String(s)
	}
	host := url.URL{Host: m[5]}
	var port starlark.Value = starlark.None
	if n, err := strconv.Atoi(host.Port()); err == nil {
		port = starlark.MakeInt(n)
	}
	parts := starlark.StringDict{
		"scheme": starlark.String(strings.ToLower(m[1])), "netloc": starlark.String(m[2]), "username": orNone(m[3]), "password": orNone(m[4]),
		"hostname": orNone(strings.ToLower(host.Hostname())), "port": port,
		"path": starlark.String(m[6]), "query": starlark.String(m[7]), "fragment": starlark.String(m[8]),
	}
	if query != "" {
		if !parts.Has(query) {
			return nil, fmt.Errorf("%.20q is not one of %s", query, strings.Join(parts.Keys(), ", "))
		}
		return parts[query], nil
	}
	all := new(starlark.Dict)
	for _, name := range parts.Keys() {
		sandbox.Put(all, name, parts[name])
	}
	return all, nil
}

// pathJoin joins as Python does: it cleans nothing, and an absolute part starts again.
func pathJoin(unpack unpacker) (starlark.Value, error) {
	var v starlark.Value
	if err := unpack("paths", &v); err != nil {
		return nil, err
	}
	var joined strings.Builder
	for part := range starlark.Elements(asSequence(v)) {
		s, ok := starlark.AsString(part)
		switch {
		case !ok:
			return nil, errors.New("each part must be text")
		case strings.HasPrefix(s, "/"):
			joined.Reset()
		case joined.Len() > 0 && !strings.HasSuffix(joined.String(), "/"):
			joined.WriteByte('/')
		}
		joined.WriteString(s)
	}
	return starlark.String(joined.String()), nil
}

func splitExtension(unpack unpacker) (starlark.Value, error) {
	s, err := unpack.only()
	name, extension := strings.TrimLeft(basename(s), "."), ""
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		extension = name[dot:]
	}
	return starlark.Tuple{starlark.String(strings.TrimSuffix(s, extension)), starlark.String(extension)}, err
}
