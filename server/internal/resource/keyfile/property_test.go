package keyfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func pieces(most int, of ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(of), 0, most), func(s []string) string { return strings.Join(s, "") })
}

var awkward = pieces(5, "a", "1", " ", "\t", `"`, "'", `\`, "$", "${x}", "`", "#", ";", "=", ":", "~", "*", "\n", "é", "(", "[s]")

// samples has, for each dialect, lines that its files may have.
var samples = map[string][]string{
	"shell":      {"a=1", "a='x y' # c", "export a=\"$b\"", "b=\"1\na=2\"", "a=", "#a=0", "b=$(echo)", "  b=2", ": ${c:=1}"},
	"postgresql": {"a = 1", "A='x' # c", "b 2", "#a = 'x'\t# c", "include 'x'"},
	"redis":      {"a 1 2", `A "x y"`, "b 'z'", "# a 0", "# a is a key."},
	"php":        {"[s]", "[t]", "a = On", `a = "x;y" ; c`, "a =", "b = \"1\na = 2\"", ";a = 0"},
	"systemd":    {"[s]", "[t]", "a=1", "a=", "a=x \\\n  y", "b=x \\\na=1", "#a=0"},
	"quoted":     {"[s]", "[t]", "a = 1 # c", `a="x"`, "a", "b = 'y'", "# a = 0"},
	"mysql":      {"[s]", "[t]", "a = 1 # c", `loose-a="x"`, "a", "# a = 0"},
	"properties": {"a=1", "a 1 ", "a", "a:", "b = x\\\n  a=2", "a=x\\\n  y", "#a=0", "! c \\", ";b"},
	"plain":      {"[s]", "[t]", "a = 1", "a: x # y", "b = 1\n  2", "; a = 0"},
}

func drawFile(t *rapid.T, dialect string) (Key, string) {
	key := flat("a").as(dialect)
	if slices.Contains(Dialects(INI), dialect) && dialect != "properties" {
		key = ini("s", "a").as(dialect)
	}
	lines := rapid.SliceOfN(rapid.SampledFrom(append([]string{"", "# caf\xe9"}, samples[dialect]...)), 0, 8).Draw(t, "lines")
	return key, strings.Join(append(lines, ""), "\n")
}

// oneLineDiffers reports whether two files are the same but for one stretch, in which the second has a single setting.
func oneLineDiffers(before, after string) bool {
	old, edited := strings.Split(before, "\n"), strings.Split(after, "\n")
	for len(old) > 0 && len(edited) > 0 && old[0] == edited[0] {
		old, edited = old[1:], edited[1:]
	}
	for len(old) > 0 && len(edited) > 0 && old[len(old)-1] == edited[len(edited)-1] {
		old, edited = old[:len(old)-1], edited[:len(edited)-1]
	}
	edited = slices.DeleteFunc(edited, func(line string) bool {
		return len(old) == 0 && slices.Contains([]string{"", "[s]"}, strings.TrimSpace(line))
	})
	return len(old) <= 2 && len(edited) <= 1
}

func TestSettingAKeyIsStableAndTouchesOnlyItsLine(t *testing.T) {
	for dialect := range samples {
		t.Run(dialect, rapid.MakeCheck(func(t *rapid.T) {
			key, file := drawFile(t, dialect)
			if rapid.Bool().Draw(t, "crlf") {
				file = strings.ReplaceAll(file, "\n", "\r\n")
			}
			value := strings.ReplaceAll(awkward.Draw(t, "value"), "\n", "")
			if dialect == "systemd" || dialect == "plain" {
				value = strings.Trim(value, blanks+`\`)
			}
			edited, err := key.Set(file, text(value))
			if found, _ := key.Find(file); err != nil && dialect == "systemd" && len(found.Written) > 1 {
				return // Its lines may add up.
			} else if err != nil {
				t.Fatal(err)
			}
			if again, err := key.Set(edited, text(value)); again != edited || err != nil || !oneLineDiffers(file, edited) {
				t.Fatalf("%q became %q, and then %q, %v", file, edited, again, err)
			}
			found, _ := key.Find(file)
			if found.Depth == len(key.Path) {
				return
			}
			pruned, _ := key.Delete(edited)
			if pruned, err = key.DeleteEmpty(pruned, found.Depth); strings.TrimSpace(pruned) != strings.TrimSpace(file) || err != nil {
				t.Fatalf("%q became %q, and without the key %q, %v", file, edited, pruned, err)
			}
		}))
	}
}

// readBack returns what a real program prints when it is given a file on its standard input.
func readBack(t *rapid.T, file string, program ...string) string {
	cmd := exec.Command(program[0], program[1:]...)
	cmd.Stdin = strings.NewReader(file)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s could not read %q: %v: %s", program[0], file, err, out)
	}
	return string(out)
}

func TestAShellReadsBackWhatWasSet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, file := drawFile(t, "shell")
		value := awkward.Draw(t, "value")
		edited, err := key.Set(file, text(value))
		if err != nil {
			t.Fatal(err)
		}
		if got := readBack(t, edited+`printf %s "$a"`, "/bin/sh"); got != value {
			t.Fatalf("a shell reads %q from %q", got, edited)
		}
	})
}

func TestConfigparserReadsBackWhatWasSet(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	// One process reads every file, since Python is slow to start.
	const script = `
import configparser, json, sys
for case in json.load(sys.stdin):
    parser = configparser.ConfigParser(strict=False, interpolation=None)
    parser.read_string(case["file"])
    assert parser["s"]["a"] == case["value"], case
`
	var cases []map[string]string
	rapid.Check(t, func(t *rapid.T) {
		key, file := drawFile(t, "plain")
		value := strings.TrimSpace(strings.ReplaceAll(awkward.Draw(t, "value"), "\n", ""))
		edited, err := key.Set("[t]\n"+file, text(value))
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, map[string]string{"file": edited, "value": value})
	})
	input, _ := json.Marshal(cases)
	cmd := exec.CommandContext(t.Context(), "python3", "-c", script)
	cmd.Stdin = bytes.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

var jsonKey = rapid.SampledFrom([]string{"a", "b", "a.b", "", `"`})

func drawValue(t *rapid.T, kind Kind, depth int) Value {
	v := Value{Kind: kind}
	switch kind {
	case Bool:
		v.Text = fmt.Sprint(rapid.Bool().Draw(t, "bool"))
	case Number:
		v.Text = rapid.SampledFrom([]string{"0", "-1.50", "1e400", "123456789012345678901234567890"}).Draw(t, "number")
	case String:
		v.Text = awkward.Draw(t, "string")
	case List, Map:
		for _, key := range rapid.SliceOfN(jsonKey, 0, depth).Draw(t, "keys") {
			v.Items = append(v.Items, drawValue(t, Kind(rapid.IntRange(int(Null), int(Map)).Draw(t, "kind")), depth-1))
			if kind == Map {
				v.Keys = append(v.Keys, key)
			}
		}
	}
	return v
}

// decoded is what encoding/json makes of a text, with its numbers as they are written.
func decoded(t *rapid.T, text string) (v any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return v
}

func TestAJSONEditChangesOnlyItsKey(t *testing.T) {
	styles := []jsonStyle{{colon: ":"}, {colon: ": "}, {"\n", "  ", ": "}, {"\r\n", "\t", " : "}}
	rapid.Check(t, func(t *rapid.T) {
		style := rapid.SampledFrom(styles).Draw(t, "style")
		file := style.write(drawValue(t, Map, 3), "") + style.newline
		key := inJSON(rapid.SliceOfN(jsonKey, 1, 3).Draw(t, "path")...)
		value := drawValue(t, Kind(rapid.IntRange(int(Bool), int(Map)).Draw(t, "kind")), 2)
		edited, err := key.Set(file, value)

		want := decoded(t, file).(map[string]any)
		holder := want
		for _, name := range key.Path[:len(key.Path)-1] {
			if _, has := holder[name]; !has {
				holder[name] = map[string]any{}
			}
			if holder, _ = holder[name].(map[string]any); holder == nil {
				if err == nil {
					t.Fatalf("%q became %q, though it has no object at %q", file, edited, name)
				}
				return
			}
		}
		holder[key.name()] = decoded(t, style.write(value, ""))
		if d := cmp.Diff(want, decoded(t, edited)); d != "" || err != nil {
			t.Fatalf("%q became %q, %v (-want +got):\n%s", file, edited, err, d)
		}
		if again, err := key.Set(edited, value); again != edited || err != nil {
			t.Fatalf("%q became %q, %v", edited, again, err)
		}

		// Taking a new key away gives back every byte, unless an overridden object had it too.
		if found, _ := key.Find(file); found.Depth < len(key.Path) {
			before, _ := key.Delete(file)
			pruned, _ := key.Delete(edited)
			if pruned, err = key.DeleteEmpty(pruned, found.Depth); pruned != before || err != nil {
				t.Fatalf("%q became %q, and without the key %q, %v", file, edited, pruned, err)
			}
		}
	})
}

// FuzzSet checks that an edit of any text is refused or stable.
func FuzzSet(f *testing.F) {
	f.Add(grub, "GRUB_TERMINAL", "a b")
	f.Add("[s]\na = 1 ; c\n", "a", "")
	f.Add(`{"s": {"a": [1]}}`, "a", `"`)
	f.Fuzz(func(t *testing.T, file, name, value string) {
		for _, key := range []Key{flat(name), ini(name), ini("s", name), inJSON("s", name)} {
			if key.CheckPath() != nil || key.CheckValue(text(value)) != nil {
				continue
			}
			_, _ = key.Delete(file)
			if key.Format != JSON {
				key.Dialect = key.dialectOf(file).name
			}
			edited, err := key.Set(file, text(value))
			if err != nil || key.Format != JSON && key.Dialect == "" {
				continue
			}
			if again, err := key.Set(edited, text(value)); again != edited || err != nil {
				t.Errorf("%v: %q became %q, and then %q, %v", key, file, edited, again, err)
			}
		}
	})
}
