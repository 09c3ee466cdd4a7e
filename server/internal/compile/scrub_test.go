package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"suil.dev/suil/server/internal/compile"
)

// reversed is what the modules of these tests make of the secret.
const reversed = "esroh-tcerroc"

func TestWhatAModuleMadeOfASecretIsScrubbedHoweverItWasWritten(t *testing.T) {
	keys := newKeys()
	for _, c := range []struct{ content, printed, want string }{
		{`"ann:%s:19000" % made`, "ann has " + reversed, "ann has (secret)"},
		{`"keys=[%s,other]" % made`, "bad key " + reversed + " before other", "bad key (secret) before other"},
		{`"<key>%s</key>" % made`, "<key>" + reversed, "<key>(secret)"},
		{`"https://example.org/%s/hook" % made[6:].upper()`, "example.org has no TCERROC", "example.org has no (secret)"},
		{`"[door]\n  code is %s\n" % made[:4]`, "/a: code is esro\n[door] esro", "/a: (secret)\n[door] esro"},
	} {
		for _, made := range []string{`config.pw[::-1][:13]`, `config.pw[::-1][:13] + config.pw.split("-")[1][:0]`} {
			compiled := must(withSecret(keys, "made = "+made, `file("/a", content = `+c.content+`)`).compiler(keys).Compile(t.Context(), node))
			if got := compiled.Scrubber.Scrub(c.printed); got != c.want {
				t.Errorf("%s of %s: scrubbed to %q, want %q", c.content, made, got, c.want)
			}
		}
	}
}

func TestPublicTextBesideASecretIsNotScrubbed(t *testing.T) {
	keys := newKeys()
	const public = "listen backend worker_processes enabled postgres 5"
	for _, line := range []string{
		`file("/a", content = template("a.j2", pw = config.pw.split("@")[1]), owner = config.owner)`,
		`file("/a", content = "url=%s\nsize %d\n" % (config.pw, len(config.pw) % 10))`,
		`file("/a", content = "enabled" if "@" in config.pw else "off")`,
	} {
		site := oneModule(line).with(files{
			"data/modules/m.yaml":      "m:\n  owner: backend\n  pw: " + encrypt(keys, "postgres://ann:hush@db/17"),
			"modules/m/templates/a.j2": "listen {{ pw }};\nworker_processes 2;\n",
		})
		equal(t, must(site.compiler(keys).Compile(t.Context(), node)).Scrubber.Scrub(public), public)
	}
}

func TestEveryDerivedLineOfALargeFileIsScrubbed(t *testing.T) {
	keys := newKeys()
	site := withSecret(keys, `file("/a", content = "".join(["host%d %d%s\n" % (i, i, config.pw[::-1][:13]) for i in range(2000)]))`)
	scrubber := must(site.compiler(keys).Compile(t.Context(), node)).Scrubber
	equal(t, scrubber.Scrub(fmt.Sprintf("host1999 1999%s, %s", reversed, plaintext)), "host1999 (secret), (secret)")
}

func TestATasksOutputIsScrubbedOfTheSecretsOfItsNodesModules(t *testing.T) {
	keys := newKeys()
	site := oneTask(`command("look", run = "grep -r key /etc")`).with(files{
		"data/nodes/n.yaml":          "role: r\nmodules: [broken, other]\nbroken: {pw: " + encrypt(keys, "of-the-broken") + "}\nother: {pw: " + encrypt(keys, plaintext) + "}",
		"modules/broken/module.yaml": "config: {properties: {pw: {type: string}}}",
		"modules/broken/main.star":   `def resources(config, node): fail("no")`,
		"modules/other/module.yaml":  "config: {properties: {pw: {type: string}}}",
		"modules/other/main.star":    `def resources(config, node): file("/etc/a", content = "key=" + config.pw[::-1][:13])`,
	})
	c := site.compiler(keys)
	task := must(c.Compile(t.Context(), compile.Target{Node: "n", Task: must(c.ReadCall(callOf()))}))
	equal(t, task.Scrubber.Scrub(strings.Join([]string{plaintext, reversed, "of-the-broken"}, " ")), "(secret) (secret) (secret)")
}
