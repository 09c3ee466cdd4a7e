package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/authoring/scaffold"
	"suil.dev/suil/server/internal/authoring/secretfile"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

const commonFile = "data/common.yaml"

// writer turns layers into text.
type writer struct {
	site  string
	seal  secretfile.Sealer
	notes *notes
	// hasPasswords says that the user has asked for secrets, so one that cannot be encrypted is an error.
	hasPasswords bool
}

func newWriter(im Import, notes *notes) writer {
	if existing(im.Site, commonFile) == "" {
		im.Secrets.Site = "" // It has no recipients yet.
	}
	return writer{im.Site, im.Secrets.Sealer(), notes, len(im.PasswordFiles) > 0}
}

// render returns the content of each file, by its path in the site.
func (w writer) render(layers map[string]layer) (map[string]string, error) {
	files := make(map[string]string)
	if existing(w.site, commonFile) == "" {
		files[commonFile] = "format: 1\nsite_id: " + scaffold.NewSiteID() + "\n"
	}
	for _, file := range slices.Sorted(maps.Keys(layers)) {
		var err error
		if files[file], err = w.text(file, layers[file]); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return files, nil
}

func (w writer) text(file string, l layer) (string, error) {
	// Format spells a secret in the way that any YAML parser takes. People know it as !ENC.
	var spellings []string
	encrypt := func(plaintext string) (*yamltree.Value, error) {
		ciphertext, err := w.seal(plaintext, filepath.Join(w.site, file))
		spellings = append(spellings, "ENC[AGE,"+ciphertext+"]", secret.Format(ciphertext))
		return &yamltree.Value{Kind: yamltree.Secret, Text: ciphertext}, err
	}
	sections := make(map[string][]yamltree.Entry)
	for _, key := range slices.SortedFunc(maps.Keys(l.values), func(a, b slot) int { return cmp.Compare(a.key, b.key) }) {
		v, err := withSecrets(l.values[key], encrypt)
		if err != nil && !w.hasPasswords { // It is a sudo password that Ansible had in the clear.
			w.notes.add(file, "deployment."+key.key, "it is left out, since it cannot be encrypted: "+err.Error())
			continue
		} else if err != nil {
			return "", err
		}
		sections[key.section] = append(sections[key.section], yamltree.Entry{Key: key.key, Value: v})
	}
	var entries []yamltree.Entry
	if len(l.groups) > 0 {
		names := make([]*yamltree.Value, len(l.groups))
		for i, name := range l.groups {
			names[i] = yamltree.NewText(problem.Pos{}, name)
		}
		entries = append(entries, yamltree.Entry{Key: "groups", Value: yamltree.NewList(problem.Pos{}, names)})
	}
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		entries = append(entries, yamltree.Entry{Key: name, Value: yamltree.NewMap(problem.Pos{}, sections[name])})
	}
	if len(entries) == 0 {
		return "", nil
	}
	text, err := yamltree.Format(yamltree.NewMap(problem.Pos{}, entries))
	return strings.NewReplacer(spellings...).Replace(string(text)), err
}

// withSecrets returns a copy of v in which each secret is what encrypt makes of it.
func withSecrets(v *yamltree.Value, encrypt func(plaintext string) (*yamltree.Value, error)) (_ *yamltree.Value, err error) {
	encrypted := v.MapLeaves(func(leaf *yamltree.Value) *yamltree.Value {
		if leaf.Kind == yamltree.Secret && err == nil {
			leaf, err = encrypt(leaf.Text)
		}
		return leaf
	})
	if err != nil {
		return nil, err
	}
	return encrypted, nil
}

// existing returns the name under which a site has a data file, or "".
func existing(site, file string) string {
	for _, name := range []string{file, strings.TrimSuffix(file, ".yaml") + ".yml"} {
		if _, err := os.Lstat(filepath.Join(site, name)); err == nil {
			return name
		}
	}
	return ""
}

// create writes all the files, or none.
func create(site string, files map[string]string) error {
	if _, err := os.Stat(filepath.Join(site, "modules", "groups")); !errors.Is(err, fs.ErrNotExist) {
		return fault.Precondition.Errorf("the site has a module named groups, so its nodes cannot be in groups").Hint("rename that module")
	}
	names := slices.Sorted(maps.Keys(files))
	var taken []string
	for _, name := range names {
		if name := existing(site, name); name != "" {
			taken = append(taken, name)
		}
	}
	if len(taken) > 0 {
		return fault.Exists.Errorf("nothing was written, since the site already has %s", firstFew(taken)).
			Hint("move those files away, or import into a new folder with --site, and compare")
	}
	for i, name := range names {
		if err := createFile(filepath.Join(site, name), files[name]); err != nil {
			for _, written := range names[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(site, written)))
			}
			return err
		}
	}
	return nil
}

// createFile fails if the file exists, as it may where names differ only in case.
func createFile(name, content string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	if err := errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
