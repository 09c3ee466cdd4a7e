package kind

import (
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// debconf's programs either lock its database or hide passwords, so its files are read instead.
const (
	debconfAnswers   = "/var/cache/debconf/config.dat"
	debconfPasswords = "/var/cache/debconf/passwords.dat" //nolint:gosec // It is a path.
	debconfProgram   = "/usr/bin/debconf-communicate"
)

// debconfEntry is what a node has for one question.
type debconfEntry struct {
	// known says that the question exists, and private that it is kept with the passwords.
	known, private bool
	// answered says that it has a value of its own, and seen that nobody will be asked for one.
	answered, seen bool
	value          string
}

// erased reports whether it is a password that is gone, as it is once its package has used it.
func (e debconfEntry) erased() bool { return e.private && e.value == "" }

// findDebconfEntry looks for a question in a file of debconf's, which has a paragraph of fields for each.
func findDebconfEntry(text, question string) (e debconfEntry) {
	_, rest, known := strings.Cut("\n"+text, "\nName: "+question+"\n")
	e.known = known
	for line := range strings.SplitSeq(rest, "\n") {
		switch field, value, _ := strings.Cut(line, ":"); field {
		case "":
			return e
		case "Value":
			e.answered, e.value = true, strings.ReplaceAll(strings.TrimPrefix(value, " "), `\n`, "\n")
		case "Flags":
			e.seen = slices.Contains(strings.Split(strings.TrimSpace(value), ", "), "seen")
		}
	}
	return e
}

// debconfProbes ask only for the question's own paragraph, so that other passwords stay on the node.
func debconfProbes(owner, question string) []*executorv1.Probe {
	script := `\|^Name: ` + strings.ReplaceAll(question, ".", `\.`) + `$|,/^$/p`
	paragraph := func(file string) *executorv1.Command { return toolCall("sed", "-n", script, file) }
	return []*executorv1.Probe{
		CommandProbe(paragraph(debconfAnswers)), CommandProbe(paragraph(debconfPasswords)),
		PathProbe(&executorv1.PathProbe{Path: debconfProgram}), (&Package{Name: owner}).Probes()[0],
	}
}

// debconfState is the answers to debconfProbes.
type debconfState []*executorv1.Observation

func (s debconfState) entry(question string) debconfEntry {
	if e := findDebconfEntry(string(s[0].GetCommand().GetStdout()), question); e.known {
		return e
	}
	e := findDebconfEntry(string(s[1].GetCommand().GetStdout()), question)
	e.private = e.known
	return e
}

func (s debconfState) available() bool { return s[2].GetPath().GetType() != typeAbsent }

func (s debconfState) ownerInstalled() bool { return len(s[3].GetPackage().GetInstalled()) > 0 }

// ownerConfigured reports whether the question's package has asked its questions.
func (s debconfState) ownerConfigured() bool {
	return s.ownerInstalled() && s[3].GetPackage().GetInstalled()[0].GetBroken() == ""
}

// debconfCall sends commands of debconf's protocol, each given as its words. They go on standard input, which
// other users cannot read. Only the last one decides the exit status.
func debconfCall(owner string, commands ...[]string) *executorv1.Command {
	input := []byte("CAPB escape\n")
	for _, words := range commands {
		for i, word := range words {
			if i > 0 {
				input = append(input, ' ')
			}
			input = appendDebconfWord(input, word)
		}
		input = append(input, '\n')
	}
	return &executorv1.Command{Argv: []string{debconfProgram, "--frontend=noninteractive", owner}, Stdin: input}
}

// appendDebconfWord escapes each byte that could end a word or a command.
func appendDebconfWord(to []byte, word string) []byte {
	for _, b := range []byte(word) {
		switch {
		case b == '\n':
			to = append(to, `\n`...)
		case b <= ' ' || b == '\\':
			to = append(to, '\\', b)
		default:
			to = append(to, b)
		}
	}
	return to
}

// forgetAnswer returns the call after which a question has its default again, or is gone if unregister is set.
func forgetAnswer(owner, question string, unregister bool) *executorv1.Command {
	commands := [][]string{{"SET", question}, {"RESET", question}} // RESET keeps the value if there is no default.
	if unregister {
		commands = append(commands, []string{"UNREGISTER", question})
	}
	return debconfCall(owner, commands...)
}
