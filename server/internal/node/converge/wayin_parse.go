package converge

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

var (
	// sshdAside and visudoAside match what those programs say that keeps nobody out.
	// sudo reads a file whose mode is only stricter or laxer than visudo likes.
	sshdAside   = regexp.MustCompile(`terminating, \d* bad|Deprecated option|Unsupported option`)
	visudoAside = regexp.MustCompile(`: parsed OK$|: bad permissions`)
	// confining matches the names of the settings that confine a service, or say where and as whom it runs.
	confining = regexp.MustCompile(`^((Protect|Private|Restrict|SystemCall|Device|Limit)[A-Za-z]*|[A-Za-z]+Paths|` +
		`NoNewPrivileges|CapabilityBoundingSet|SecureBits|User|Group|DynamicUser|RootDirectory|TemporaryFileSystem|` +
		`WorkingDirectory|RootImage|SupplementaryGroups|LockPersonality|MemoryDenyWriteExecute|ProcSubset|AppArmorProfile|TasksMax|MemoryMax)$`)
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
	sandbox := named(parts["service"], confining)
	w := &wayIn{
		known: strings.HasSuffix(text, "\x00end\n\x00"), keys: parts["keys"], running: firstWords(parts["running"]),
		options: options, settings: slices.Concat(parts["settings"], parts["hostkeys"]), sandbox: sandbox, startup: newStartup(parts["service"], parts["state"]),
		sshd: complaints(parts["sshd"], sshdAside), visudo: complaints(parts["visudo"], visudoAside), faults: parts["fault"],
		untriedRules: parts["untried"], rules: strings.Join(parts["rules"], " "),
	}
	if neighbour := parts["neighbour"]; len(neighbour) == 2 {
		w.hop, w.device = neighbour[0], neighbour[1]
	}
	if !listensAt(server, parts["settings"], parts["sockets"], sandbox) {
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

// named returns those of a unit's settings, each NAME=VALUE, whose names match.
func named(settings []string, names *regexp.Regexp) []string {
	return slices.DeleteFunc(slices.Clone(settings), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return !names.MatchString(name)
	})
}
