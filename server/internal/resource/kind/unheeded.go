package kind

import (
	"path"
	"regexp"
	"strings"

	"suil.dev/suil/internal/fault"
)

// Unheeded returns why the node would silently ignore or misread a file that is written just as it is declared, or nil.
// A file's bytes are never changed, since only its author knows what they are for.
func Unheeded(r Resource) error {
	f, ok := r.(*File)
	if !ok || f.absent() {
		return nil
	}
	dir, name := path.Dir(f.Path), path.Base(f.Path)
	cronTable := f.Path == "/etc/crontab" || dir == "/etc/cron.d" || dir == "/var/spool/cron/crontabs"
	switch {
	case strings.HasPrefix(name, "."): // It is meant to be passed over.
		return nil
	case dir == "/etc/sudoers.d" && (strings.Contains(name, ".") || strings.HasSuffix(name, "~")):
		return fault.Errorf("sudo ignores a file whose name has a dot, or ends in ~").Hint("rename it")
	case isCronFolder(dir) && !cronName.MatchString(name):
		return fault.Errorf("Debian's cron ignores a file whose name has anything but letters, digits, - and _").Hint("rename it")
	}

	const anyExecute = 0o111
	runs := f.Mode != nil && f.Mode.apply(0, false)&anyExecute != 0
	if !cronTable && !runs {
		return nil
	}
	text := f.text()
	first, _, _ := strings.Cut(text, "\n")
	last := strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
	switch unmarked, marked := strings.CutPrefix(first, "\ufeff"); {
	case !cronTable && !strings.HasPrefix(unmarked, "#!"):
		return nil
	case marked:
		return fault.Errorf("it starts with a byte order mark, so it would not run as written").Hint("save it as UTF-8 without one")
	case strings.HasSuffix(first, "\r"):
		return fault.Errorf("its lines end in CRLF, so it would not run as written").Hint("save it with LF")
	case cronTable && last != "" && last[0] != '#':
		return fault.Errorf("cron ignores a table whose last line has no newline").Hint("add one")
	}
	return nil
}

var cronName = regexp.MustCompile(`^[\w-]+$`)

// text returns the file's content, or that of a small source.
func (f *File) text() (text string) {
	if f.Content != nil {
		return *f.Content
	}
	if f.Source != nil && f.Source.Size <= maxShown {
		text, _ = readBlob(f.Source) // The diff reports any error.
	}
	return text
}
