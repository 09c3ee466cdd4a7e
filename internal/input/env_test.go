package input_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
)

func TestValuesAreReadAsTyped(t *testing.T) {
	for text, want := range map[string]string{
		"A=one":                    "one",
		"export A=one":             "one",
		"  export\tA = one two  ":  "one two",
		"A=":                       "",
		"A= # nothing":             "",
		"A=pass#word # comment":    "pass#word",
		"A=#word":                  "#word",
		"A=a=b":                    "a=b",
		"A=$HOME":                  "$HOME",
		`A='a \n "b" # c'`:         `a \n "b" # c`,
		`A="a\n\"b\" \d" # quoted`: "a\n\"b\" \\d",
		"A=\"two\nlines\"\n":       "two\nlines",
		"# comment\n\nA=1\nA=1\n":  "1",
	} {
		got, err := input.Env(".env", []byte(text))
		if diff := cmp.Diff(map[string]string{"A": want}, got); err != nil || diff != "" {
			t.Errorf("%q: error %v, difference %s", text, err, diff)
		}
	}
}

func TestEncodingsAndLineEndingsAgree(t *testing.T) {
	const text = "A=é\r\nB='x\r\ny'\r\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + text, little, big} {
		got, err := input.Env(".env", []byte(saved))
		if diff := cmp.Diff(map[string]string{"A": "é", "B": "x\ny"}, got); err != nil || diff != "" {
			t.Errorf("%q: error %v, difference %s", saved, err, diff)
		}
	}
}

func TestErrorsNameTheLineAndNeverTheValue(t *testing.T) {
	for text, want := range map[string]string{
		"A='x\ny'\nhunter2":          ".env:3: expected NAME=value",
		"my key=hunter2":             ".env:1: expected NAME=value",
		"1A=hunter2":                 ".env:1: expected NAME=value",
		"\nA=\"hunter2\n":            ".env:2: A: the quote is never closed",
		"A='hunter'2":                ".env:1: A: text follows the closing quote",
		"A=1\n\nA=hunter2":           ".env:3: A is already set on line 1",
		"\xff\xfeA\x00=\x00\x00\xd8": ".env: not text: the file starts as UTF-16, but is damaged or cut short",
		"A=hunter2\xff":              ".env: not text\n  hint: save it as UTF-8",
		"A\x00=\x001\x00":            ".env: not text: the file has NUL bytes: it is binary, or UTF-16 with no byte order mark\n  hint: save it as UTF-8",
	} {
		if _, err := input.Env(".env", []byte(text)); err == nil || fault.Text(err) != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestMissingFileAndFolderSetNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	if got, err := input.ReadEnvFile(path); got != nil || err != nil {
		t.Errorf("missing: %v, %v", got, err)
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		t.Fatal(err)
	}
	if got, err := input.ReadEnvFile(path); got != nil || err != nil {
		t.Errorf("folder: %v, %v", got, err)
	}
}

func TestAnyTextSurvivesDoubleQuotes(t *testing.T) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`)
	rapid.Check(t, func(t *rapid.T) {
		want := strings.ReplaceAll(rapid.String().Draw(t, "value"), "\x00", "")
		got, err := input.Env(".env", []byte(`A="`+quote.Replace(want)+"\"\nB=1"))
		if err != nil || got["A"] != want || got["B"] != "1" {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

// FuzzEnv checks that an error names the file, and that whatever is accepted reads
// the same once it is written out again, in quotes and as UTF-16.
func FuzzEnv(f *testing.F) {
	for _, seed := range []string{"export A=one # two\r\nB='x\ny'\n", `A="a\n\"b\" \d"`, "\ufeffA=é\rA=é", "\xff\xfeA\x00=\x001\x00"} {
		f.Add([]byte(seed))
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`)
	f.Fuzz(func(t *testing.T, data []byte) {
		values, err := input.Env(".env", data)
		if err != nil {
			if values != nil || !strings.HasPrefix(err.Error(), ".env:") {
				t.Fatalf("got %q, %v", values, err)
			}
			return
		}
		var written []byte
		for name, value := range values {
			written = fmt.Appendf(written, "%s=\"%s\"\r\n", name, quote.Replace(value))
		}
		again, err := input.Env(".env", input.EncodeLike([]byte("\xff\xfe"), written))
		if diff := cmp.Diff(values, again); err != nil || diff != "" {
			t.Fatalf("%q: error %v, difference %s", written, err, diff)
		}
	})
}
