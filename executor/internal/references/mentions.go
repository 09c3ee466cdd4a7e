package references

import (
	"bufio"
	"bytes"
	"os"
	"regexp"
	"strings"
)

var (
	// mention matches a path that is absolute or starts at a home, with any variables, tokens and wildcards in it.
	mention = regexp.MustCompile(`(?:^|[^\w+/.}*)-]|\s-\w|[=:]-)(?:~|%h|\$HOME|\$\{HOME\})?/(?:[\w./+@*?%$-]|[^\x00-\x7f]|\{\w+\}|\[[^]\s]+\])+`)
	// word matches a word of a shell, and quoting what is not a part of it.
	word    = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\\.|[^\s;])+`)
	quoting = strings.NewReplacer(`"`, "", "'", "", `\`, "")
	// whole matches a word or a setting that is one path, whatever characters that has.
	whole   = regexp.MustCompile(`^(?:[\w@#]+[ \t=]+-?)?((?:~|%h|\$HOME|\$\{HOME\})?/.+)`)
	varying = regexp.MustCompile(`%\w|\$\w+|\$?\{\w+\}|\[[^]]+\]|\?`)
)

// mentionsIn returns the paths in a file's text, outside its comments, as patterns with no wildcard but *.
func (s *search) mentionsIn(name string) (patterns []string) {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Buffer(nil, 2*maxBytes); lines.Scan() && s.err() == nil; {
		line := bytes.TrimSpace(lines.Bytes())
		if s.read += int64(len(line)); bytes.IndexByte(line, 0) >= 0 {
			break // It is not text.
		}
		if bytes.IndexByte(line, '/') < 0 || isComment(line) {
			continue
		}
		for _, found := range pathsIn(string(line)) {
			start, rest, _ := strings.Cut(found, "/")
			if bytes.Contains(line, []byte("includedir")) {
				rest += "/*"
			}
			patterns = append(patterns, s.patterns(start, "/"+rest)...)
		}
	}
	return patterns
}

// pathsIn returns whatever may be a path in a line. Where one ends depends on who reads it, so it gives each reading.
func pathsIn(line string) []string {
	paths := mention.FindAllString(line, -1)
	for _, text := range append(word.FindAllString(line, -1), line) {
		if found := whole.FindStringSubmatch(quoting.Replace(text)); found != nil {
			paths = append(paths, found[1])
		}
	}
	return paths
}

// isComment makes an exception for sudo's #include, and for a script's interpreter.
func isComment(line []byte) bool {
	return line[0] == '#' && !bytes.HasPrefix(line, []byte("#include")) && !bytes.HasPrefix(line, []byte("#!"))
}

// patterns returns what a mentioned path may stand for, given what comes just before it.
func (s *search) patterns(before, mentioned string) (patterns []string) {
	dirs := []string{""}
	if strings.ContainsAny(before, "~%$") {
		dirs = s.homes
	}
	for _, dir := range dirs {
		for _, user := range s.probe.GetUsers() {
			patterns = append(patterns, dir+varying.ReplaceAllString(strings.ReplaceAll(mentioned, "%u", user), "*"))
		}
	}
	return patterns
}
