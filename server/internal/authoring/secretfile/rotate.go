package secretfile

import (
	"bytes"
	"errors"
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

// Rotate encrypts the secrets of the files again, and returns how many each changed file
// holds. If any secret cannot be decrypted, no file is changed.
func (c Cipher) Rotate(names []string) (map[string]int, error) {
	var problems problem.List
	rotated := map[*file]string{}
	seen := map[string]bool{}
	for _, name := range names {
		f, err := readOnce(name, seen)
		if err == nil && f != nil && len(f.secrets) > 0 {
			rotated[f], err = c.rotate(f)
		}
		problems.Add(err)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for f, text := range rotated {
		if err := f.save(text); err != nil {
			return counts, err
		}
		counts[f.name] = len(f.secrets)
	}
	return counts, nil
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

func (c Cipher) rotate(f *file) (string, error) {
	var problems problem.List
	var changes []change
	var ciphertexts []string
	for _, s := range f.secrets {
		if s.Decrypted {
			problems.Add(problem.Errorf(s.Pos, "this secret is not encrypted").Hint("`suilctl secret edit` encrypts it"))
			continue
		}
		plaintext, err := c.reveal(s)
		if problems.Add(err); err != nil {
			continue
		}
		ciphertext, err := secret.Encrypt([]byte(plaintext), c.Recipients)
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
