package transport

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed bootstrap.sh
var bootstrapScript string

// script returns all that the shell reads as commands. Its last line ends with exit,
// so that the shell never takes what follows for more of them.
func (b *bootstrap) script() string {
	sudo := "yes"
	switch {
	case b.target.Sudo != nil && !*b.target.Sudo:
		sudo = "no"
	case b.target.SudoPassword != "":
		sudo = "password"
	}
	compressors := "gzip zstd"
	if b.target.Local {
		compressors = ""
	}

	var s strings.Builder
	s.WriteString(bootstrapScript)
	fmt.Fprintf(&s, "token=%s prompt=%s sudo=%s compressors=%s\ndirs() {", b.token, b.prompt(), sudo, quote(compressors))
	for _, dir := range b.dirs() {
		fmt.Fprintf(&s, ` "$1" %s;`, quoteDir(dir))
	}
	fmt.Fprintf(&s, " }\nmain -token=%s", b.token)
	for _, arg := range b.program.args {
		s.WriteString(" " + quote(arg))
	}
	s.WriteString("; exit\n")
	return s.String()
}

func (b *bootstrap) dirs() []string {
	if len(b.target.ExecutorDirs) > 0 {
		return b.target.ExecutorDirs
	}
	return []string{"/tmp", "/var/tmp", "/dev/shm", "~"}
}

// prompt is what sudo is told to print when it wants the password.
func (b *bootstrap) prompt() string { return b.token + "-password:" }

func inHome(dir string) bool { return dir == "~" || strings.HasPrefix(dir, "~/") }

func quoteDir(dir string) string {
	if inHome(dir) {
		return `"$HOME"` + quote(dir[1:])
	}
	return quote(dir)
}

// quote makes text one word for a POSIX shell.
func quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
