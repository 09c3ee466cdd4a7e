package secretfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newCipher() Cipher {
	key, _, err := secret.GenerateKey()
	keys := must(secret.LoadKeys(must(key, err), ""))
	return Cipher{keys, Audiences{Own: keys.Recipients()}}
}

func (c Cipher) seal(plaintext string) string {
	return must(secret.Encrypt([]byte(plaintext), c.Keys.Recipients()))
}

// sample has secrets in many spellings, in a file saved on Windows.
func sample(c Cipher) string {
	folded := c.seal("three\nlines\n")
	return "\uFEFF" + strings.ReplaceAll(`# café
plain:   !ENC[`+c.seal("one")+`]   # aligned

flow: {é: &pw "ENC[AGE,`+c.seal("two")+`]", b: *pw}
folded: >-  # a key
    !ENC[`+folded[:100]+`
    `+folded[100:200]+`
    `+folded[200:]+`]
binary: !ENC[`+c.seal("\xff")+`]
last: 1.10`, "\n", "\r\n")
}

func write(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "a.yaml")
	if err := os.WriteFile(name, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
	return name
}

func read(name string) string { return string(must(os.ReadFile(name))) }

func (c Cipher) plaintexts(name string) (texts []string) {
	must(yamltree.Parse(name, []byte(read(name)))).Walk(func(v *yamltree.Value) {
		if v.Kind == yamltree.Secret {
			texts = append(texts, must(v.Reveal(c.Keys)))
		}
	})
	return texts
}

// layout hides the ciphertexts in a file.
func layout(text string) string {
	return regexp.MustCompile(`[A-Za-z0-9+/=]{40,}`).ReplaceAllString(text, "…")
}

func replacing(pairs ...string) func(string) error {
	return func(path string) error {
		return os.WriteFile(path, []byte(strings.NewReplacer(pairs...).Replace(read(path))), 0o600)
	}
}

func TestEditChangesOnlyWhatWasEdited(t *testing.T) {
	c := newCipher()
	before := sample(c)
	name := write(t, before)
	var copied string
	changed, err := c.Edit(name, func(path string) error {
		if copied = path; must(os.Stat(filepath.Dir(path))).Mode().Perm() != 0o700 {
			t.Error("others can reach the plaintext")
		}
		return replacing(`!DEC "one"`, `!DEC 'it''s'`, "last: 1.10", "new: !DEC |\r\n  a\r\n  b\r\nlast: [!DEC x y]")(path)
	})
	if !changed || err != nil {
		t.Fatalf("Edit() = %t, %v", changed, err)
	}
	if diff := cmp.Diff([]string{"it's", "two", "two", "three\nlines\n", "\xff", "a\nb\n", "x y"}, c.plaintexts(name)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(strings.Replace(layout(before), "last: 1.10", "new: !ENC[…]\r\nlast: [!ENC[…]]", 1), layout(read(name))); diff != "" {
		t.Error(diff)
	}
	if untouched := before[strings.Index(before, "flow:"):strings.Index(before, "last:")]; !strings.Contains(read(name), untouched) {
		t.Error("secrets that were not edited have new ciphertext")
	}
	if _, err := os.Stat(copied); !errors.Is(err, fs.ErrNotExist) || must(os.Stat(name)).Mode().Perm() != 0o640 {
		t.Errorf("the copy is left (%v), or the mode is lost", err)
	}
}

func TestAnyTextSurvivesEditing(t *testing.T) {
	c := newCipher()
	rapid.Check(t, func(t *rapid.T) {
		plaintext := rapid.OneOf(rapid.String(), rapid.StringMatching(`(["'\\ #\n\]}]|!DEC|ENC\[|!delete,)*`)).Draw(t, "plaintext")
		f := must(decode("a.yaml", []byte("a: {b: !ENC["+c.seal(plaintext)+"]}\n")))
		d := must(c.open(f))
		if got, err := d.seal([]byte(d.text)); got != f.text || err != nil {
			t.Fatalf("%s came back as %s, %v", d.text, got, err)
		}
	})
}

func TestAnEditThatCannotBeSavedGoesBackToTheEditor(t *testing.T) {
	c := newCipher()
	for want, mistake := range map[string][]string{
		"line 4: a secret would be saved unencrypted": {"plain:", "# plain:"},
		"line 6: a secret would be saved unencrypted": {`!DEC "two"`, `"two"`},
		`duplicate key "plain"`:                       {"last:", "plain:"},
		"invalid YAML":                                {"1.10", "["},
	} {
		before := sample(c)
		name, rounds := write(t, before), 0
		_, err := c.Edit(name, func(path string) error {
			if rounds++; rounds == 1 {
				return replacing(mistake...)(path)
			}
			if first, _, _ := strings.Cut(read(path), "\n"); !strings.Contains(first, want) {
				t.Errorf("the notice is %q, want %q", first, want)
			}
			return nil
		})
		if err == nil || rounds != 2 || read(name) != before {
			t.Errorf("%s: %d rounds, %v", want, rounds, err)
		}
	}

	name := write(t, "a: 1\n")
	rounds := []func(string) error{replacing("1", "[!DEC x"), replacing("!DEC x", "!DEC x]")}
	if _, err := c.Edit(name, func(path string) error {
		defer func() { rounds = rounds[1:] }()
		return rounds[0](path)
	}); err != nil || layout(read(name)) != "a: [!ENC[…]]\n" {
		t.Errorf("once fixed: %q, %v", read(name), err)
	}
}

func TestEditLosesNeitherOfTwoChanges(t *testing.T) {
	c := newCipher()
	name := write(t, "a: 1\n")
	_, err := c.Edit(name, func(path string) error {
		return errors.Join(replacing("1", "!DEC mine")(path), replacing("1", "theirs")(name))
	})
	if err == nil || read(name) != "a: theirs\n" || !slices.Equal(c.plaintexts(name+".edited~"), []string{"mine"}) {
		t.Errorf("the file is %q, the error %v", read(name), err)
	}
}

func TestRotateKeepsTheLayout(t *testing.T) {
	old, next := newCipher(), newCipher()
	before := sample(old)
	name := write(t, before)
	link := filepath.Join(t.TempDir(), "link.yaml")
	if err := os.Symlink(name, link); err != nil {
		t.Fatal(err)
	}
	want := old.plaintexts(name)
	rotation, err := Cipher{old.Keys, next.Audiences}.Rotate([]string{link, name, write(t, "no: secret")}, nil)
	if diff := cmp.Diff(map[string]int{link: 4}, rotation.Secrets); diff != "" || err != nil {
		t.Fatal(diff, err)
	}
	if diff := cmp.Diff(want, next.plaintexts(name)) + cmp.Diff(layout(before), layout(read(name))); diff != "" {
		t.Error(diff)
	}
	if _, err := old.Edit(name, replacing()); err == nil || !strings.Contains(err.Error(), "no key opens") {
		t.Errorf("with the old key: %v", err)
	}
}

func TestRotateChangesNothingUnlessEverySecretOpens(t *testing.T) {
	c := newCipher()
	before := sample(c)
	mine, theirs := write(t, before), write(t, "\na: !ENC["+newCipher().seal("x")+"]")
	if _, err := c.Rotate([]string{mine, theirs}, nil); err == nil || !strings.HasPrefix(err.Error(), theirs+":2:4: no key opens") || read(mine) != before {
		t.Error(err)
	}
}

func TestAFileKeepsItsEncoding(t *testing.T) {
	c := newCipher()
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		utf16 := unicode.UTF16(order, unicode.ExpectBOM)
		before := must(utf16.NewEncoder().String("# 🙂\r\na: !ENC[" + c.seal("one") + "]\r\n"))
		name := write(t, before)
		must(c.Edit(name, replacing("one", "two")))
		rotated := must(c.Rotate([]string{name}, nil)).Secrets[name] == 1
		after := must(utf16.NewDecoder().String(read(name)))
		if !rotated || read(name)[:2] != before[:2] || layout(after) != "# 🙂\r\na: !ENC[…]\r\n" || !slices.Equal(c.plaintexts(name), []string{"two"}) {
			t.Errorf("the file is now %q", read(name))
		}

		for want, unreadable := range map[string]string{
			"damaged or cut short": before[:6] + before[8:], // half of the emoji
			"no byte order mark":   before[2:],
		} {
			name := write(t, unreadable)
			_, editErr := c.Edit(name, replacing("one", "two"))
			_, rotateErr := c.Rotate([]string{name}, nil)
			for _, err := range []error{editErr, rotateErr} {
				if err == nil || !strings.HasPrefix(err.Error(), name) || !strings.Contains(err.Error(), want) || read(name) != unreadable {
					t.Errorf("got %v, want %q", err, want)
				}
			}
		}
	}
}
