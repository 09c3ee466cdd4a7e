package helpers_test

import (
	"os/exec"
	"strings"
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	"pgregory.net/rapid"

	"suil.dev/suil/server/internal/compile/internal/helpers"
)

func eval(expression, s string) (string, error) {
	names := helpers.Helpers()
	names["s"] = starlark.String(s)
	v, err := starlark.EvalOptions(&syntax.FileOptions{}, new(starlark.Thread), "test", "str("+expression+")", names)
	text, _ := starlark.AsString(v)
	return text, err
}

func TestHelpers(t *testing.T) {
	for expression, want := range map[string]string{
		`b64encode("hi?")`:     "aGk/",
		`b64decode("aGk=\n")`:  "hi",
		`md5("abc")`:           "900150983cd24fb0d6963f7d28e17f72",
		`sha1("abc")`:          "a9993e364706816aba3e25717850c26c9cd0d89d",
		`sha256("abc")[:16]`:   "ba7816bf8f01cfea",
		`sha512("abc")[:16]`:   "ddaf35a193617aba",
		`quote("a-b/c")`:       "a-b/c",
		`quote(["", 1, "$x"])`: "'' 1 '$x'",
		`comment("a\n\nb\n")`:  "# a\n#\n# b\n",
		`indent("a\nb", 2)`:    "a\n  b",
		`[basename("/a/b"), dirname("/a/b"), dirname("/a"), dirname("a")]`: `["b", "/a", "/", ""]`,

		`to_json({"b": [1, None], "a": "<\n", 3: 1.5})`:      `{"b": [1, null], "a": "<\n", "3": 1.5}`,
		`to_nice_json({"b": True, "a": []})`:                 "{\n    \"a\": [],\n    \"b\": true\n}",
		`from_json('{"b": 1, "a": [2.5]}')`:                  `{"b": 1, "a": [2.5]}`,
		`to_yaml({"b": ["no", "1", "22:22", 1], "a": None})`: "b:\n  - \"no\"\n  - \"1\"\n  - \"22:22\"\n  - 1\na: null\n",
		`from_yaml("a: [no, 1.10, 2]")`:                      `{"a": ["no", "1.10", 2]}`,

		`regex_replace("a.b", r"(\w)\.(?P<x>\w)", r"\g<x>$1\1x")`:       "b$1ax",
		`regex_replace("A\nab", "^a", ignorecase=True, multiline=True)`: "\nb",
		`[regex_search("ab12", r"\d+"), regex_search("ab", r"\d")]`:     `["12", None]`,
		`[regex_findall("a1b2", r"\d"), regex_findall("a1", "(a)(1)")]`: `[["1", "2"], [("a", "1")]]`,
		`regex_escape("a.b")`: `a\.b`,
		`[is_ip("::1"), is_ip("10.0.0.0/8"), is_ip("host"), is_ip(None)]`:                           "[True, False, False, False]",
		`[is_cidr("10.0.0.0/8"), is_cidr("10.0.0.0/33"), is_cidr("::1")]`:                           "[True, False, False]",
		`[ip_version("10.0.0.1"), ip_version("fd00::/8")]`:                                          "[4, 6]",
		`[ip_address("10.1.2.3/8"), ip_wrap("::1"), ip_wrap("host")]`:                               `["10.1.2.3", "[::1]", "host"]`,
		`[cidr_network("10.1.2.3/20"), cidr_netmask("10.1.2.3/20"), cidr_prefix("10.1.2.3")]`:       `["10.1.0.0/20", "255.255.240.0", 32]`,
		`[cidr_host("10.0.0.9/23", 256), cidr_host("10.0.0.0/24", -2), cidr_host("fd00::/64", 17)]`: `["10.0.1.0", "10.0.0.254", "fd00::11"]`,
		`[cidr_contains("10.0.0.0/8", a) for a in ["10.9.9.9", "11.0.0.0", "10.0.0.0/7", "::1"]]`:   "[True, False, False, False]",
	} {
		if got, err := eval(expression, ""); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", expression, got, err, want)
		}
	}
}

func TestHelpersRefuseBadInput(t *testing.T) {
	for expression, want := range map[string]string{
		`b64decode("!")`:                "b64decode: illegal base64",
		`sha256(None)`:                  "got NoneType, want string",
		`to_json(len)`:                  "is not data",
		`from_json("[" * 100000)`:       "exceeded max depth",
		`from_yaml("a: 1\na: 2")`:       "from_yaml: line 2",
		`regex_search("a", "(?=a)")`:    "regex_search: error parsing regexp",
		`cidr_host("10.0.0.0/24", 256)`: "has no address number 256",
		`cidr_netmask("host")`:          `"host" is not an IP address`,
	} {
		if _, err := eval(expression, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", expression, err, want)
		}
	}
}

func TestEncodingsRoundTrip(t *testing.T) {
	texts := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-a:#"' \n\t\x{A0}\x{2028}0-9.]{0,8}`))
	rapid.Check(t, func(t *rapid.T) {
		s := texts.Draw(t, "s")
		for _, expression := range []string{`b64decode(b64encode(s))`, `from_json(to_json([s]))[0]`, `from_yaml(to_yaml({"k": s}))["k"]`} {
			if got, err := eval(expression, s); got != s || err != nil {
				t.Fatalf("%s = %q, %v", expression, got, err)
			}
		}
	})
}

func TestTheShellReadsAQuotedWordAsItWas(t *testing.T) {
	const word = "it's \"a\" $(echo b) `echo c` \\ *\n~ #"
	quoted, err := eval("quote(s)", word)
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("sh", "-c", "printf %s "+quoted).Output(); string(out) != word || err != nil {
		t.Errorf("sh printed %q, %v", out, err)
	}
}
