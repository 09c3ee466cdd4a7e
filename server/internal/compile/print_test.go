package compile_test

import (
	"fmt"
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/secret"
)

func printed(t *testing.T, site files, keys *secret.Keys) (lines []string) {
	t.Helper()
	response, _ := site.compiler(keys).Preview(t.Context(), node) // What was printed comes with an error too.
	for _, p := range response.GetPrinted() {
		lines = append(lines, describePrinted(p))
	}
	return lines
}

func describePrinted(p *suilv1.Printed) string {
	line := fmt.Sprintf("%d: %s", p.GetPosition().GetLine(), p.GetText())
	if p.GetMasked() {
		return line + " (masked)"
	}
	return line
}

func TestWhatAModulePrintsIsKeptInOrderEvenIfItFails(t *testing.T) {
	site := oneModule().with(files{"modules/m/lib.star": "x = 1\nprint('loaded')", "modules/m/main.star": `load("lib.star", "x")
print("top")
def resources(config, node):
    print("a", 1); print("a", 1)
    print(b"\xff")
    fail("no")
def collect(config, node):
    print("collect")
    return {}
def contributes(config, node):
    print("contributes")
`})
	equal(t, printed(t, site, nil), []string{"2: loaded", "2: top", "11: contributes", "8: collect", "4: a 1", "4: a 1", "5: \uFFFD"})
}

func TestPrintHidesASecretInAnyForm(t *testing.T) {
	keys := newKeys()
	equal(t, printed(t, withSecret(keys, `print("plain")`), keys), []string{"2: plain"})
	equal(t, printed(t, withSecret(keys, `print("is", config.pw)`), nil), []string{"2: is (encrypted) (masked)"})
	equal(t, printed(t, withSecret(keys, `print("first")`, `print(config.pw.split("-")[1])`, `print("last")`), keys),
		[]string{"2: first (masked)", "3: (this and the rest are withheld, as they may hold a secret) (masked)"})
	for _, line := range []string{
		`print(config)`, `print(config.pw[::-1])`, `print(b64encode(config.pw))`, `[print(c) for c in config.pw.elems()]`,
		`print("yes" if "horse" in config.pw else "no")`, `print(len(config.pw) == 19 and "yes")`,
	} {
		got := strings.NewReplacer("2: ", "", " (masked)", "").Replace(strings.Join(printed(t, withSecret(keys, line), keys), ""))
		if wantNoSecret(t, got); got == "" || got == "yes" || strings.Contains(got, "esroh") || strings.Contains(got, "YWxpY2U") {
			t.Errorf("%s shows %q", line, got)
		}
	}
}

func TestPrintingHasALimit(t *testing.T) {
	for line, want := range map[string]int{`[print(i) for i in range(100000)]`: 1001, `[print("x" * 600000) for i in range(9)]`: 2} {
		lines := printed(t, oneModule(line), nil)
		equal(t, len(lines), want)
		equal(t, lines[want-1], "2: (this and the rest are left out: too much was printed)")
	}
}
