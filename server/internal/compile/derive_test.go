package compile_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"

	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

func TestADerivedSecretIsAsHiddenAsItsSource(t *testing.T) {
	keys := newKeys()
	site := withSecret(keys,
		`file("/call", content = "url=db://app:%s@db/" % derive(config.pw, node.name, 5432))`,
		`file("/template", content = template("t.j2"))`,
	).with(files{"modules/m/templates/t.j2": `a={{ derive(config.pw, "a", length=8) }},b={{ config.pw | derive("b") }}`})
	c := must(site.compiler(keys).Compile(t.Context(), node))

	derived := []string{must(secret.Derive(plaintext, []string{"n", "5432"}, 32)), must(secret.Derive(plaintext, []string{"a"}, 8)), must(secret.Derive(plaintext, []string{"b"}, 32))}
	for i, want := range []string{"url=db://app:" + derived[0] + "@db/", "a=" + derived[1] + ",b=" + derived[2]} {
		equal(t, *c.Resources[i].Desired.(*kind.File).Content, want)
		equal(t, c.Resources[i].Secret, []string{"content"})
	}
	for _, value := range derived {
		if shown := prototext.Format(c.Redacted) + c.Scrubber.Scrub("wrong password "+value); strings.Contains(shown, value) {
			t.Errorf("%s shows in: %s", value, shown)
		}
	}
}

func TestMisuseOfDeriveIsAnError(t *testing.T) {
	keys := newKeys()
	for line, want := range map[string]string{
		`derive()`:                                   "missing argument for secret",
		`derive("", "a")`:                            "the secret is empty",
		`derive(config.pw, None)`:                    "argument 2 is a NoneType",
		`derive(config.pw, ["a", "b"])`:              "argument 2 is a list",
		`derive(config.pw, length = 7)`:              "from 8 to 1024",
		`derive(config.pw, length = 1025)`:           "from 8 to 1024",
		`fail(derive(config.pw))`:                    "the reason is withheld",
		`file("/" + derive(config.pw))`:              "a secret may not name a resource",
		`check("c", run = ["x", derive(config.pw)])`: "any user of the node can read",
	} {
		_, err := withSecret(keys, line).compiler(keys).Compile(t.Context(), node)
		wantError(t, err, want)
	}
}

func TestAVariableMayBeCalledDerive(t *testing.T) {
	site := oneModule(`derive = "mine"`, `file("/a", content = template("t.j2", derive = derive))`).with(files{"modules/m/templates/t.j2": "{{ derive }}"})
	equal(t, summary(must(site.compile(t)).Redacted), []string{"/a content=mine"})
}
