package secretfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suil.dev/suil/internal/atomicfile"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
)

// Edit calls editor on a private copy of a file, in which each secret reads !DEC "plaintext",
// and saves the result with every such value encrypted. The file need not exist. It reports
// whether the file changed.
//
// If the copy cannot be saved, it goes back to the editor with the reason at the top, until
// the user fixes it or leaves it unchanged.
func (c Cipher) Edit(name string, editor func(path string) error) (changed bool, err error) {
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(name))
	}
	if err != nil {
		return false, err
	}
	f, err := decode(name, data)
	if err != nil {
		return false, err
	}
	d, err := c.open(f)
	if err != nil {
		return false, err
	}
	text, err := d.edit(editor)
	if err != nil || text == f.text {
		return false, err
	}
	if err := f.save(text); err != nil {
		kept := name + ".edited~"
		if atomicfile.Replace(kept, f.encode(text), 0o600) == nil {
			err = fault.Errorf("%w", err).Hint("your version is in %s, encrypted", kept)
		}
		return false, err
	}
	return true, nil
}

func (d *draft) edit(editor func(path string) error) (string, error) {
	dir, err := privateDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) // with the editor's swap and backup files
	path := filepath.Join(dir, filepath.Base(d.file.name))

	shown, refusal := []byte(d.text), error(nil)
	for range maxAttempts {
		edited, err := runEditor(editor, path, append([]byte(notice(refusal)), shown...))
		if err != nil {
			return "", fmt.Errorf("%s is unchanged: %w", d.file.name, err)
		}
		if edited = withoutNotice(edited); refusal != nil && bytes.Equal(edited, shown) {
			break
		}
		var sealed string
		if sealed, refusal = d.seal(edited); refusal == nil {
			return sealed, nil
		}
		shown = edited
	}
	return "", fmt.Errorf("%w\n%s is unchanged", refusal, d.file.name)
}

// maxAttempts stops an editor that is a script from being called forever.
const maxAttempts = 20

func runEditor(editor func(path string) error, path string, text []byte) ([]byte, error) {
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return nil, err
	}
	if err := editor(path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// privateDir makes a folder for plaintext, in memory where the system has such a place.
func privateDir() (string, error) {
	for _, parent := range []string{os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm"} {
		if parent == "" {
			continue
		}
		if dir, err := os.MkdirTemp(parent, "suil-edit-"); err == nil {
			return dir, nil
		}
	}
	return os.MkdirTemp("", "suil-edit-")
}

const (
	noticePrefix = "# suil: "
	noticeLines  = 2
)

// notice returns the comment that tells the user why an edit was not saved.
func notice(refusal error) string {
	if refusal == nil {
		return ""
	}
	p := problem.All(refusal)[0]
	reason := p.GetMessage()
	if line := p.GetPosition().GetLine(); line > 0 {
		reason = fmt.Sprintf("line %d: %s", line+noticeLines, reason)
	}
	if p.GetHint() != "" {
		reason += " (" + p.GetHint() + ")"
	}
	return noticePrefix + strings.Join(strings.Fields(reason), " ") + "\n" +
		noticePrefix + "Fix this and save, or leave the file as it is to give up.\n"
}

func withoutNotice(text []byte) []byte {
	lines := slices.Collect(bytes.Lines(text))
	for i := 0; i < noticeLines && len(lines) > 0 && bytes.HasPrefix(lines[0], []byte(noticePrefix)); i++ {
		lines = lines[1:]
	}
	return bytes.Join(lines, nil)
}
