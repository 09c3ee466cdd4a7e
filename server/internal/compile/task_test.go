package compile_test

import (
	"strings"
	"testing"
	"testing/fstest"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/snapshot"
)

const taskManifest = `
config: {properties: {port: {type: integer, default: 80}}}
tasks:
  t:
    params:
      properties:
        text: {type: string, default: plain}
        n: {type: integer, minimum: 0}
        flag: {type: boolean}
        list: {type: array, items: {type: string}}
        token: {type: string, writeOnly: true}
`

// oneTask returns a site whose node has the task m.t, with these lines.
func oneTask(lines ...string) files {
	return oneModule(`file("/of-the-module")`).with(files{
		"modules/m/module.yaml":  taskManifest,
		"modules/m/tasks/t.star": "def resources(config, node, params):\n    " + strings.Join(lines, "\n    ") + "\n",
	})
}

func callOf(params ...string) *suilv1.TaskCall {
	call := &suilv1.TaskCall{Name: "m.t"}
	for _, p := range params {
		name, value, _ := strings.Cut(p, "=")
		call.Params = append(call.Params, &suilv1.Param{Name: name, Value: value})
	}
	return call
}

func (f files) compileTask(t *testing.T, call *suilv1.TaskCall, key string) (*catalog.Catalog, error) {
	t.Helper()
	c := f.compiler(nil)
	task, err := c.ReadCall(call)
	if err != nil {
		return nil, err
	}
	return c.Compile(t.Context(), compile.Target{Node: "n", Task: task, AnswersKey: secret.KeyedBy(key)})
}

func TestATaskTakesThePlaceOfTheNodesModules(t *testing.T) {
	c := must(oneTask(`command("go", run = ["echo", str(config.port), params.text, str(node.subject)])`).compileTask(t, callOf(), ""))
	equal(t, len(c.Resources), 1)
	equal(t, c.Resources[0].Module, "m.t")
	equal(t, c.Once, true)
	for _, want := range []string{"80", "plain", "None"} {
		equal(t, strings.Contains(summary(c.Redacted)[0], want), true)
	}
	_, err := oneModule(`command("go", run = "true")`).compile(t)
	wantError(t, err, "a command with no condition")
	_, err = oneTask(`command("go", run = "true", cwd = "here")`).compileTask(t, callOf(), "")
	wantError(t, err, "modules/m/tasks/t.star:2:12", "not an absolute path")
}

func TestAParamsTextTakesTheTypeOfItsSchema(t *testing.T) {
	site := oneTask(`file("/a", content = repr([params.text, params.n, params.flag, params.list]))`)
	for want, params := range map[string][]string{
		`["007", 7, True, ["a,b"]]`:        {"text=007", "n=007", "flag=yes", "list=a,b"},
		`["[a]", None, False, ["a", "1"]]`: {"text=[a]", "flag=false", "list=a", "list=1"},
		`["", None, None, ["x", "y z"]]`:   {"text=", `list=[x, "y z"]`},
		`["!ENC[YQ==] #", None, None, []]`: {"text=!ENC[YQ==] #", "list=[]"},
	} {
		equal(t, summary(must(site.compileTask(t, callOf(params...), "")).Redacted), []string{"/a content=" + want})
	}
	for want, params := range map[string][]string{
		`m.t.n: expected a whole number, found "x"`: {"n=x"},
		`m.t.n: `:                      {"n=-1"},
		`did you mean "text"?`:         {"txt=a"},
		"it is given 2 times":          {"text=a", "text=b"},
		"starts as a list or a map":    {"list=[a"},
		"is not one\n  hint: write it": {"list=[!LOOKUP {field: vars.x}]"},
	} {
		_, err := site.compileTask(t, callOf(params...), "")
		wantError(t, err, want)
	}
}

func TestASecretParamIsHiddenUnderTheServersKey(t *testing.T) {
	site := oneTask(`command("go", run = "cat", stdin = params.token.upper() + params.text)`)
	call := callOf("token=hunter2hunter2")
	c := must(site.compileTask(t, call, "one key"))
	equal(t, call.GetParams()[0].GetSecret(), true)
	equal(t, c.Resources[0].Sensitive, []string{"stdin"})
	equal(t, strings.Contains(strings.ToLower(c.Redacted.String()+c.Config.String()), "hunter2"), false)
	equal(t, must(site.compileTask(t, call, "one key")).Redacted.GetDigest(), c.Redacted.GetDigest())
	equal(t, must(site.compileTask(t, call, "another")).Redacted.GetDigest() == c.Redacted.GetDigest(), false)

	_, err := oneTask(`command("go", run = ["login", params.token])`).compileTask(t, call, "")
	wantError(t, err, "command[go]")
}

func TestATaskSeesItsSubjectAndKeepsItsSecrets(t *testing.T) {
	keyFile, recipient, _ := secret.GenerateKey()
	ciphertext := must(secret.Encrypt([]byte("hunter2hunter2"), []secret.Recipient{must(secret.ParseRecipient(recipient))}))
	site := oneTask(
		`s = node.subject`,
		`file("/a", content = " ".join([s.name, s.role, s.labels.zone, s.vars.address]))`,
		`file("/b", content = s.vars.password)`,
	).with(files{
		"data/roles/web.yaml": "vars: {address: here}",
		"data/nodes/w.yaml":   "role: web\nlabels: {zone: a}\nvars:\n  password: " + secret.Format(ciphertext),
	})
	task := &compile.Task{Name: "m.t", Subject: &compile.Subject{Node: "w"}}
	compiler := site.compiler(must(secret.LoadKeys(keyFile, "")))
	c := must(compiler.Compile(t.Context(), compile.Target{Node: "n", Task: task}))
	equal(t, summary(c.Redacted)[0], "/a content=w web a here")
	equal(t, c.Resources[1].Sensitive, []string{"content"})

	_, err := compiler.Compile(t.Context(), compile.Target{Node: "w", Task: task})
	wantError(t, err, "m.t cannot run on w, which does not have the module m")
}

func TestABuiltinsTaskRunsOnAnyNodeWithItsDefaults(t *testing.T) {
	builtin := fstest.MapFS{
		"b/module.yaml":      {Data: []byte("{config: {properties: {path: {}}}, tasks: {touch: {}}}")},
		"b/defaults.yaml":    {Data: []byte("path: /b")},
		"b/tasks/touch.star": {Data: []byte("def resources(config, node, params):\n    file(config.path)\n")},
	}
	c := compile.New(must(snapshot.FromMap(oneModule("pass"))), compile.Options{Builtin: builtin})
	equal(t, summary(must(c.Compile(t.Context(), compile.Target{Node: "n", Task: &compile.Task{Name: "b.touch"}})).Redacted), []string{"/b"})
}

func TestValidatingFindsTheMistakesOfTasks(t *testing.T) {
	for want, site := range map[string]files{
		"module.yaml:1:9: the task m.u has no program":      {"modules/m/module.yaml": "tasks: {u: {}}"},
		`tasks.t: unknown key "param"`:                      {"modules/m/module.yaml": "tasks: {t: {param: {}}}"},
		`params: unknown schema keyword "tpye"`:             {"modules/m/module.yaml": "tasks: {t: {params: {tpye: object}}}"},
		"there is no `def resources(config, node, params)`": {"modules/m/tasks/t.star": ""},
	} {
		if got := text(must(oneTask("pass").with(site).compiler(nil).Validate(t.Context(), nil))); !strings.Contains(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}
