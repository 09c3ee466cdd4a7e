package converge

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
)

var (
	// sshdAside and visudoAside match what those programs say that keeps nobody out.
	// sudo reads a file whose mode is only stricter or laxer than visudo likes.
	sshdAside   = regexp.MustCompile(`terminating, \d* bad|Deprecated option|Unsupported option`)
	visudoAside = regexp.MustCompile(`: parsed OK$|: bad permissions`)
)

// parseWayIn reads what wayin.sh prints on a node that is reached at server. Each part is a name
// on a line of its own, some more lines, and a NUL byte, which no variable of a shell can hold.
func parseWayIn(text string, server netip.AddrPort) *wayIn {
	parts := make(map[string][]string)
	var options []string
	for part := range strings.SplitSeq(text, "\x00") {
		name, body, _ := strings.Cut(part, "\n")
		if name == "option" {
			options = append(options, body)
		} else {
			parts[name] = append(parts[name], strings.FieldsFunc(body, func(r rune) bool { return r == '\n' || r == '\r' })...)
		}
	}
	w := &wayIn{
		known: strings.HasSuffix(text, "\x00end\n\x00"), keys: parts["keys"], running: firstWords(parts["running"]),
		options: options, settings: parts["settings"], hostKeys: parts["hostkeys"], unit: newSSHDUnit(parts),
		sshd: complaints(parts["sshd"], sshdAside), visudo: complaints(parts["visudo"], visudoAside), faults: parts["fault"],
		rulesWarnings: parts["warning"], rules: strings.Join(parts["rules"], " "),
		hop: strings.Join(parts["hop"], ""), device: strings.Join(parts["device"], ""),
	}
	if !listensAt(server, w.settings, streamsOf(parts["socket"])) {
		w.faults = append(w.faults, fmt.Sprintf("the next sshd would not listen on %s", server))
	}
	return w
}

func firstWords(lines []string) (words []string) {
	for _, line := range lines {
		word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		words = append(words, word)
	}
	return words
}

func complaints(lines []string, aside *regexp.Regexp) string {
	var text strings.Builder
	for _, line := range lines {
		if !aside.MatchString(line) {
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}

// valuesOf returns the rest of each line that starts with a prefix, in any case.
func valuesOf(lines []string, prefix string) (values []string) {
	for _, line := range lines {
		if len(line) >= len(prefix) && strings.EqualFold(line[:len(prefix)], prefix) {
			values = append(values, line[len(prefix):])
		}
	}
	return values
}
