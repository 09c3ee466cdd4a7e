package converge

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file works out sshd's command line as systemd would. A shell reads an environment file otherwise, and would run it.

// usualStart is what starts sshd where no unit says so in plain words.
const usualStart = "sshd $SSHD_OPTS $OPTIONS"

const quotedPattern = `'[^']*'|"(?:[^"\\]|\\(?s:.))*"`

var (
	// assignment matches a variable's name, the quoted strings that its value starts with, and the rest of its value.
	assignment = regexp.MustCompile(`(?m)^[ \t]*(\w+)[ \t]*=((?:[ \t]*(?:` + quotedPattern + `))*)((?:[^\\\r\n]|\\(?s:.))*)`)
	quoted     = regexp.MustCompile(quotedPattern)
	word       = regexp.MustCompile(`(?:` + quotedPattern + `|\\(?s:.)|\S)+`)
	quoting    = regexp.MustCompile(quotedPattern + `|\\(?s:.)`)
	// Outside quotes a backslash escapes anything, and between double quotes only a few characters.
	escape       = regexp.MustCompile(`\\(?:\n|(.))`)
	quotedEscape = regexp.MustCompile(`\\(?:\n|(["\\$\x60]))`)
	// A variable that is a word of its own is split into words, and one in braces is not.
	wordVariable   = regexp.MustCompile(`^\$\w+$`)
	bracedVariable = regexp.MustCompile(`\$\{\w+\}`)
)

// sshdOptions returns the arguments that a unit's command gives sshd, less those that say only how it runs and logs.
// environment holds the unit's own assignments, which its environment files override.
func sshdOptions(command string, environment, files []string) (options []string) {
	variables := make(map[string]string)
	for _, setting := range environment {
		name, value, _ := strings.Cut(setting, "=")
		variables[name] = value
	}
	for _, file := range files {
		for _, found := range assignment.FindAllStringSubmatch(file, -1) {
			value := strings.Join(quoted.FindAllString(found[2], -1), "")
			variables[found[1]] = unquote(value) + escape.ReplaceAllString(strings.TrimSpace(found[3]), "$1")
		}
	}

	argv := words(command)
	if len(argv) == 0 || path.Base(argv[0]) != "sshd" {
		argv = words(usualStart)
	}
	for _, arg := range argv[1:] {
		if wordVariable.MatchString(arg) {
			options = append(options, words(variables[arg[1:]])...)
		} else {
			options = append(options, bracedVariable.ReplaceAllStringFunc(arg, func(v string) string { return variables[strings.Trim(v, "${}")] }))
		}
	}
	return slices.DeleteFunc(options, func(option string) bool { return option == "-D" || option == "-e" })
}

func words(text string) []string {
	all := word.FindAllString(text, -1)
	for i, w := range all {
		all[i] = unquote(w)
	}
	return all
}

func unquote(text string) string {
	return quoting.ReplaceAllStringFunc(text, func(part string) string {
		switch part[0] {
		case '\'':
			return part[1 : len(part)-1]
		case '"':
			return quotedEscape.ReplaceAllString(part[1:len(part)-1], "$1")
		}
		return escape.ReplaceAllString(part, "$1")
	})
}
