package secretfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"suil.dev/suil/internal/input"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Rotation is what [Cipher.Rotate] did.
type Rotation struct {
	// Secrets has how many secrets each changed file holds.
	Secrets map[string]int
	// Notes tell of the secrets whose readers are not what the user may expect.
	Notes []string
}

// rotation is the state of a call to [Cipher.Rotate].
type rotation struct {
	Cipher
	Rotation
	// widest is the most readers that a secret has, for each rule of the site's recipients.
	widest  map[int]int
	widened int
	leftOut bool
}

// Rotate encrypts the secrets of the files again. One that has recipients of its own keeps them,
// and the rest get the site's. A secret that does not record which it has is compared with those
// in the files and in others. If any secret cannot be rotated, no file is changed.
func (c Cipher) Rotate(names, others []string) (Rotation, error) {
	r := rotation{Cipher: c, Rotation: Rotation{Secrets: map[string]int{}}, widest: map[int]int{}}
	var problems problem.List
	var files []*file
	seen := map[string]bool{}
	for i, name := range slices.Concat(names, others) {
		f, err := readOnce(name, seen)
		holdsSecrets := err == nil && f != nil && len(f.secrets) > 0
		if holdsSecrets {
			r.countReaders(f)
		}
		if i < len(names) {
			if problems.Add(err); holdsSecrets {
				files = append(files, f)
			}
		}
	}
	texts := make([]string, len(files))
	for i, f := range files {
		var err error
		texts[i], err = r.rotate(f)
		problems.Add(err)
	}
	if err := problems.Err(); err != nil {
		return Rotation{}, err
	}
	for i, f := range files {
		if err := f.save(texts[i]); err != nil {
			return r.Rotation, err
		}
		r.Secrets[f.name] = len(f.secrets)
	}
	if r.widened > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("more keys than before now open %d of the secrets", r.widened))
	}
	if r.leftOut {
		r.Notes = append(r.Notes, LeftOut)
	}
	return r.Rotation, nil
}

func (r *rotation) countReaders(f *file) {
	rule := r.Audiences.rule(f.name)
	for _, s := range f.secrets {
		if h, err := secret.ReadHeader(s.Text); err == nil && len(h.Chosen) == 0 {
			r.widest[rule] = max(r.widest[rule], h.Readers)
		}
	}
}

// audience returns who gets a secret, or why the user must say.
func (r *rotation) audience(f *file, s yamltree.Span) (secret.Audience, error) {
	old, err := secret.ReadHeader(s.Text)
	if err != nil {
		return secret.Audience{}, problem.Errorf(s.Pos, "%w", err)
	}
	audience, err := r.Audiences.after(old, f.name)
	if err != nil {
		return audience, err
	}
	leftOut := r.Audiences.leavesOut(audience)
	switch {
	case leftOut && len(r.Audiences.Chosen) == 0:
		return audience, problem.Errorf(problem.Pos{File: f.name}, "none of your keys is among its recipients, so you could not open its secrets again").
			Hint("add yours to recipients in data/common.yaml, or name the recipients with -r")
	case r.Audiences.overrides():
	case audience.Chosen:
		r.Notes = append(r.Notes, fmt.Sprintf("the secret at %s keeps its own recipients", s.Pos))
	case !old.Recorded && old.Readers < r.widest[r.Audiences.rule(f.name)]:
		return audience, problem.Errorf(s.Pos, "fewer keys open this secret than others, and it does not record which").
			Hint("give it its recipients with `suilctl secret encrypt -r`, or the site's with --reset-recipients")
	case !old.Recorded && old.Readers < len(audience.Recipients):
		r.widened++
	}
	r.leftOut = r.leftOut || leftOut
	return audience, nil
}

// readOnce reads a file. It returns nil if the file was seen under another name, or holds no secret.
func readOnce(name string, seen map[string]bool) (*file, error) {
	if info, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		return nil, problem.Errorf(problem.Pos{File: name}, "there is no such file")
	} else if err == nil && info.IsDir() {
		return nil, problem.Errorf(problem.Pos{File: name}, "that is a folder").Hint("name files, or nothing for the whole site")
	}
	target, err := filepath.EvalSymlinks(name)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err != nil || seen[target] {
		return nil, err
	}
	seen[target] = true
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	// A file that cannot be decoded may hold a secret, so it goes on to be reported.
	if text, err := input.Text(data); err == nil && !bytes.Contains(text, []byte("ENC")) {
		return nil, nil
	}
	return decode(name, data)
}

func (r *rotation) rotate(f *file) (string, error) {
	var problems problem.List
	var changes []change
	var ciphertexts []string
	for _, s := range f.secrets {
		if s.Decrypted {
			problems.Add(problem.Errorf(s.Pos, "this secret is not encrypted").Hint("`suilctl secret edit` encrypts it"))
			continue
		}
		plaintext, err := r.reveal(s)
		if problems.Add(err); err != nil {
			continue
		}
		audience, err := r.audience(f, s)
		if problems.Add(err); err != nil {
			continue
		}
		ciphertext, err := audience.Encrypt([]byte(plaintext))
		if err != nil {
			return "", err
		}
		changes, ciphertexts = append(changes, substitute(f.text, s, ciphertext)), append(ciphertexts, ciphertext)
	}
	if err := problems.Err(); err != nil {
		return "", err
	}
	text := apply(f.text, changes)
	return text, verify(f.name, text, ciphertexts)
}

var (
	base64Pattern = regexp.MustCompile(`ENC\[(?:AGE,)?\s*([A-Za-z0-9+/=\s]*?)\s*\]`)
	gapPattern    = regexp.MustCompile(`\s+`)
)

// substitute returns the change that puts a ciphertext in a span, with the syntax and line
// breaks of the old one.
func substitute(text string, s yamltree.Span, ciphertext string) change {
	match := base64Pattern.FindStringSubmatchIndex(text[s.Start:s.End])
	if match == nil {
		return rewrite(s, secret.Format(ciphertext))
	}
	start, end := s.Start+match[2], s.Start+match[3]
	old := strings.Fields(text[start:end])
	if len(old) < 2 {
		return change{start, end, ciphertext}
	}
	width := len(slices.MaxFunc(old, func(a, b string) int { return len(a) - len(b) }))
	first := min(len(old[0]), len(ciphertext))
	lines := []string{ciphertext[:first]}
	for line := range slices.Chunk([]byte(ciphertext[first:]), width) {
		lines = append(lines, string(line))
	}
	return change{start, end, strings.Join(lines, gapPattern.FindString(text[start:end]))}
}
