package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

const plaintext = "alice:correct-horse"

func newKeys() *secret.Keys {
	keyFile, _, err := secret.GenerateKey()
	return must(secret.LoadKeys(must(keyFile, err), ""))
}

func encrypt(keys *secret.Keys, plaintext string) string {
	return secret.Format(must(secret.Encrypt([]byte(plaintext), keys.Recipients())))
}

// withSecret returns a site whose module has the secret as config.pw.
func withSecret(keys *secret.Keys, lines ...string) files {
	return oneModule(lines...).with(files{"data/modules/m.yaml": "m:\n  pw: " + encrypt(keys, plaintext)})
}

func wantNoSecret(t *testing.T, shown string) {
	t.Helper()
	if lower := strings.ToLower(shown); strings.Contains(lower, "alice") || strings.Contains(lower, "horse") {
		t.Errorf("the secret shows in: %s", shown)
	}
}

func TestWhatASecretShapedIsShownAsADigest(t *testing.T) {
	keys := newKeys()
	site := withSecret(keys,
		`file("/plain", content = config.pw, mode = 600)`,
		`file("/reversed", content = "public\nkey=" + config.pw[::-1])`,
		`file("/public", content = "hello")`,
		`file("/declared", content = "x", sensitive = True)`,
		`if "horse" in config.pw: file("/decided", mode = 600)`,
	)
	c := must(site.compiler(keys).Compile(t.Context(), node))
	_, value, _ := strings.Cut(site["data/modules/m.yaml"], "pw: ")
	digest := must(keys.Digester(must(secret.Parse(value)))).Digest
	declared := c.Redacted.GetResources()[3].GetAttributes()[0].GetValue().GetSecretDigest()
	equal(t, summary(c.Redacted), []string{
		"/plain content=" + digest(plaintext) + " mode=0600",
		"/reversed content=" + digest("public\nkey=esroh-tcerroc:ecila"),
		"/public content=hello",
		"/declared content=" + declared + " sensitive=true",
		"/decided mode=" + digest("0600"),
	})
	for _, guess := range []string{plaintext, "x", "0600"} {
		if strings.Contains(prototext.Format(c.Redacted)+prototext.Format(c.Config), secret.Digester{}.Digest(guess)) {
			t.Errorf("a digest confirms the guess %q", guess)
		}
	}
	equal(t, *c.Resources[0].Desired.(*kind.File).Content, plaintext)
	equal(t, c.Resources[0].Sensitive, []string{"content"})
	wantNoSecret(t, prototext.Format(c.Redacted)+prototext.Format(c.Config)+c.Scrubber.Scrub(plaintext))
	if scrubbed := c.Scrubber.Scrub("public key=esroh-tcerroc:ecila"); strings.Contains(scrubbed, "esroh") || !strings.Contains(scrubbed, "public") {
		t.Errorf("scrubbed: %s", scrubbed)
	}
}

func TestIfTheSecondEvaluationFailsAllIsSensitive(t *testing.T) {
	keys := newKeys()
	c := must(withSecret(keys, `file("/a", mode = 600)`, `file("/%s/%s-%d.conf" % (node.role, node.facts.arch, 3 * 4), content = config.pw.split("-")[1])`).compiler(keys).Compile(t.Context(), node))
	equal(t, [][]string{c.Resources[0].Sensitive, c.Resources[1].Sensitive}, [][]string{{"mode"}, {"content"}})
	wantNoSecret(t, prototext.Format(c.Redacted))
}

func TestErrorsNeverShowASecret(t *testing.T) {
	keys := newKeys()
	for line, want := range map[string]string{
		`fail(config.pw.upper())`:                     "main.star:2:9: m failed here; the reason is withheld",
		`int(config.pw)`:                              "main.star:2:8: m failed here",
		`{}[config.pw]`:                               "m failed here",
		`{config.pw.split("-")[-1]: 1}.hors`:          "m failed here", // only the hint would differ
		`template(config.pw)`:                         "m failed here",
		`file("/a", source = config.pw)`:              "m failed here",
		`file("/a", **{config.pw: 1})`:                "m failed here",
		`file("/a", mode = config.pw)`:                "file[/a]: mode is not valid; the reason is withheld",
		`file("/a", require = "x[%s]" % config.pw)`:   "file[/a]: require names a resource that is not declared",
		`file("/" + config.pw.upper())`:               "a secret may not name a resource",
		`user(config.pw.split("-")[1])`:               "a secret may not name a resource",
		`user(config.pw.split("-")[1][::-1])`:         "a secret may not name a resource",
		`file("/%s.d/a" % config.pw.split("-")[1])`:   "a secret may not name a resource",
		`if "-" in config.pw: user(config.pw[:5])`:    "a secret may not name a resource",
		`fail("the same either way")`:                 "the same either way",
		`file("/a", content = config.pw, mode = 999)`: `"999" is not an octal mode`,
	} {
		_, err := withSecret(keys, line).compiler(keys).Compile(t.Context(), node)
		wantError(t, err, want)
		wantNoSecret(t, fmt.Sprint(err)+fault.HintOf(err))
	}
	for schema, want := range map[string]string{
		"{type: integer}":               "m.pw: the secret is not of the type",
		"{type: string, pattern: ^x}":   `m.pw: a secret does not meet the schema's "pattern"`,
		"{type: string, format: email}": `m.pw: a secret does not meet the schema's "format"`,
		"{type: array, enum: [[a]]}":    `m.pw: a secret does not meet the schema's "enum"`,
	} {
		site := withSecret(keys, "pass").with(files{"modules/m/module.yaml": "config: {properties: {pw: " + schema + "}}"})
		_, err := site.compiler(keys).Compile(t.Context(), node)
		wantError(t, err, "data/modules/m.yaml:2:7: "+want)
		wantNoSecret(t, fmt.Sprint(err)+fault.HintOf(err))
	}
	site := withSecret(keys, "pass")
	site["modules/m/main.star"] += "def collect(config, node): fail(config.pw)"
	_, err := site.compiler(keys).Probes(t.Context(), node)
	wantError(t, err, "m failed here")
}

func TestARunFailsWithoutTheKeyOfASecretItReads(t *testing.T) {
	keys := newKeys()
	for _, others := range []*secret.Keys{nil, newKeys()} {
		_, err := withSecret(keys, `file("/a", content = config.pw)`).compiler(others).Compile(t.Context(), node)
		wantError(t, err, "data/modules/m.yaml:2:7: m.pw: ", "SUIL_AGE_KEY")
	}

	vars := files{"data/nodes/n.yaml": "role: r\nvars:\n  pw: " + encrypt(keys, plaintext)}
	equal(t, summary(must(oneModule(`file("/a")`).with(vars).compile(t)).Redacted), []string{"/a"})
	reads := oneModule(`file("/a", content = node.vars.pw)`).with(vars)
	_, err := reads.compile(t)
	wantError(t, err, "data/nodes/n.yaml:3:7: vars.pw: ")
	equal(t, must(reads.compiler(keys).Compile(t.Context(), node)).Resources[0].Sensitive, []string{"content"})
}

func TestTheDigestKeyKeysEveryDigest(t *testing.T) {
	keys, keeper := newKeys(), newKeys()
	site := withSecret(keys, `file("/a", content = config.pw)`)
	site["data/common.yaml"] = "digest_key: " + encrypt(keys, "0123456789abcdef0123456789abcdef")
	c := must(site.compiler(keys).Compile(t.Context(), node))
	digest := secret.NewDigester("0123456789abcdef0123456789abcdef").Digest(plaintext)
	equal(t, summary(c.Redacted), []string{"/a content=" + digest})
	equal(t, strings.Contains(prototext.Format(c.Config), digest), true)

	site["data/common.yaml"] = "digest_key: " + encrypt(keeper, "0123456789abcdef0123456789abcdef")
	equal(t, summary(must(site.compiler(keys).Preview(t.Context(), node)).GetCatalog()), []string{"/a content=(encrypted)"})
}

func TestInspectingNeedsNoKey(t *testing.T) {
	keys, targets := newKeys(), []compile.Target{node}
	compiler := withSecret(keys, `file("/a", content = config.pw.upper(), mode = 600)`, `user("u", uid = config.pw)`).compiler(nil)
	equal(t, text(must(compiler.Validate(t.Context(), targets))), "")
	equal(t, summary(must(compiler.Preview(t.Context(), node)).GetCatalog()), []string{"/a content=(encrypted) mode=0600", "u uid=(encrypted)"})
	equal(t, must(compiler.Explain(t.Context(), node, "m.pw")).GetValue().GetSecretDigest(), "(encrypted)")

	for line, want := range map[string]string{
		`from_json(config.pw)`: "2:14: warning: m cannot be evaluated without a key for its secrets",
		`config.wp`:            "2:11: dict has no .wp",
	} {
		if got := text(must(withSecret(keys, line).compiler(nil).Validate(t.Context(), targets))); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestADiffWithoutAKeyShowsThatASecretChanged(t *testing.T) {
	keys := newKeys()
	for line, want := range map[string]string{
		`file("/a", content = config.pw, mode = 600)`:             "n MODIFIED: /a MODIFIED content (sensitive)",
		`file("/a", content = config.pw.split("-")[1], mode = 0)`: "n MODIFIED: m MODIFIED secrets (sensitive)",
	} {
		site := withSecret(keys, line)
		equal(t, diff(t, site, site), nil)
		equal(t, diff(t, site, site.with(files{"data/modules/m.yaml": "m:\n  pw: " + encrypt(keys, "new-one")})), []string{want})
	}
}

func TestAnAnswerWithASecretInItOrBehindItIsSensitive(t *testing.T) {
	keys := newKeys()
	site := withSecret(keys, `for name in ["derived", "holder", "public"]: file("/" + name, content = node.collected[name].stdout)`)
	site["modules/m/main.star"] += `def collect(config, node):
    return {"derived": probe.command("derive " + config.pw), "holder": probe.command(["a"]), "public": probe.command(["b"])}`
	target := compile.Target{Node: "n", Answers: []catalog.Answer{{Text: "token"}, {Text: "pw=" + plaintext}, {Text: "hello"}}}
	c := must(site.compiler(keys).Compile(t.Context(), target))
	equal(t, [][]string{c.Resources[0].Sensitive, c.Resources[1].Sensitive, c.Resources[2].Sensitive}, [][]string{{"content"}, {"content"}, nil})
}

func TestStandardErrorIsAsSensitiveAsOutput(t *testing.T) {
	keys := newKeys()
	site := withSecret(keys, `for name in node.collected: file("/" + name, content = node.collected[name].stderr)`)
	site["modules/m/main.star"] += `def collect(config, node):
    return {"derived": probe.command("derive " + config.pw)} | {name: probe.command([name]) for name in ["holder", "private", "denied", "public"]}`
	answers := []catalog.Answer{
		{Stderr: "token"}, {Stderr: "pw=" + plaintext}, {Stderr: "a", Sensitive: true}, {Stderr: "b", SensitiveStderr: true}, {Stderr: "hello"},
	}
	var sensitive []bool
	for _, res := range must(site.compiler(keys).Compile(t.Context(), compile.Target{Node: "n", Answers: answers})).Resources {
		sensitive = append(sensitive, len(res.Sensitive) > 0)
	}
	equal(t, sensitive, []bool{true, true, true, true, false})
}

func TestOutputIsScrubbedOfWhatAScriptMadeOfASecret(t *testing.T) {
	keys := newKeys()
	for _, part := range []string{`config.pw[6:13]`, `config.pw.split("-")[0][6:] + config.pw.split("-")[1][:0]`} {
		c := must(withSecret(keys, `command("c", run = "printf '%s'; echo finished" % (`+part+`), on_refresh = True)`).compiler(keys).Compile(t.Context(), node))
		if got := c.Scrubber.Scrub("correct finished"); strings.Contains(got, "correct") || !strings.Contains(got, "finished") {
			t.Errorf("%s: scrubbed to %q", part, got)
		}
	}
}

func TestADigestFollowsTheSecretsThatWentIntoIt(t *testing.T) {
	ann, bob := newKeys(), newKeys()
	shared := func(text string) string {
		return secret.Format(must(secret.Encrypt([]byte(text), append(bob.Recipients(), ann.Recipients()...))))
	}
	site := oneModule(`file("/a", content = "a=" + config.a)`, `file("/b", content = b64encode(config.b))`)
	a, b := shared("one"), shared("two")
	digests := func(keys *secret.Keys, a, b string) []string {
		c := must(site.with(files{"data/modules/m.yaml": "m:\n  a: " + a + "\n  b: " + b}).compiler(keys).Compile(t.Context(), node))
		return summary(c.Redacted)
	}
	before := digests(ann, a, b)
	equal(t, digests(bob, a, b), before)
	if after := digests(ann, a, shared("three")); after[0] != before[0] || after[1] == before[1] {
		t.Errorf("a new b turned %q into %q", before, after)
	}
}

func TestWhatIsMadeFromASensitiveAnswerHasAKeyedDigest(t *testing.T) {
	site := oneModule(`file("/copy", content = node.collected.conf[1:])`)
	site["modules/m/main.star"] += `def collect(config, node): return {"conf": probe.file("/conf")}`
	compiled := func(key string) []string {
		target := compile.Target{Node: "n", Answers: []catalog.Answer{{Text: plaintext, Sensitive: true}}, AnswersKey: secret.KeyedBy(key)}
		return summary(must(site.compiler(nil).Compile(t.Context(), target)).Redacted)
	}
	equal(t, compiled("key"), []string{"/copy content=" + secret.KeyedBy("key").Digest(plaintext[1:])})
}

func TestASecretMayNotGoWhereAnyUserOfTheNodeCanReadIt(t *testing.T) {
	keys := newKeys()
	for line, want := range map[string]string{
		`user("u", comment = config.pw[:5])`:                                           "a file's content",
		`symlink("/l", target = "/x/" + config.pw)`:                                    "a file's content",
		`line("l", path = "/x/" + config.pw, line = "x")`:                              "a file's content",
		`sysctl("kernel.domainname", value = config.pw)`:                               "a file's content",
		`file("/etc/cron.d/a", content = "@daily root login %s\n" % config.pw[::-1])`:  "job's env",
		`command("c", run = ["login", config.pw], on_refresh = True)`:                  "as a string for sh",
		`command("c", run = "true", unless = ["login", config.pw.upper()])`:            "as a string for sh",
		`check("c", run = ["login", config.pw, config.pw.split("-")[1]])`:              "as a string for sh",
		`file("/a", validate = ["login", config.pw, "%s"])`:                            "as a string for sh",
		`mount("/m", source = "//h/s", options = ["password=" + config.pw])`:           "credentials=",
		`file("/etc/systemd/system/a.service", content = config.pw, mode = 600)`:       "EnvironmentFile",
		`line("l", path = "/etc/systemd/system/a.service.d/b.conf", line = config.pw)`: "EnvironmentFile",
	} {
		_, err := withSecret(keys, line).compiler(keys).Compile(t.Context(), node)
		wantError(t, err, "any user of the node can read", want)
		wantNoSecret(t, fault.Text(err))
	}
	site := withSecret(keys, "pass")
	site["modules/m/main.star"] += `def collect(config, node): return {"a": probe.command(["login", config.pw])}`
	_, err := site.compiler(keys).Probes(t.Context(), node)
	wantError(t, err, "as a string for sh")

	must(withSecret(keys,
		`command("a", run = "login " + config.pw, on_refresh = True)`,
		`command("b", run = ["login"], stdin = config.pw.split("-")[1], on_refresh = True)`,
		`file("/etc/systemd/system/a.service.d/a.env", content = config.pw)`,
		`file("/etc/cron.d/a", content = "PW=%s\n@daily root login\n" % config.pw)`,
		`nft_table("t", content = 'comment "%s"' % config.pw)`,
	).compiler(keys).Compile(t.Context(), node))
}
