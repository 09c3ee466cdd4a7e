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
	// confining matches the names of the settings that confine a service.
	confining = regexp.MustCompile(`^((Protect|Private|Restrict|SystemCall|Device|Limit)[A-Za-z]*|[A-Za-z]+Paths|` +
		`NoNewPrivileges|CapabilityBoundingSet|SecureBits|User|Group|DynamicUser|RootDirectory|TemporaryFileSystem|` +
		`LockPersonality|MemoryDenyWriteExecute|ProcSubset|AppArmorProfile|TasksMax|MemoryMax)$`)
)

// parseWayIn reads what wayin.sh prints on a node that is reached at server. Each part is a name
// on a line of its own, some more lines, and a NUL byte, which no variable of a shell can hold.
func parseWayIn(text string, server netip.AddrPort) *wayIn {
	parts := make(map[string][]string)
	var sandbox, environmentFiles []string
	for part := range strings.SplitSeq(text, "\x00") {
		name, body, _ := strings.Cut(part, "\n")
		lines := strings.FieldsFunc(body, func(r rune) bool { return r == '\n' || r == '\r' })
		switch name {
		case "unit":
			sandbox = append(sandbox, confinements(body)...)
		case "environment":
			environmentFiles = append(environmentFiles, body)
		default:
			parts[name] = append(parts[name], lines...)
		}
	}
	w := &wayIn{
		known: strings.HasSuffix(text, "\x00end\n\x00"), keys: parts["keys"], running: firstWords(parts["running"]),
		options:  sshdOptions(strings.Join(parts["start"], " "), parts["variables"], environmentFiles),
		settings: slices.Concat(parts["settings"], parts["hostkeys"]), sandbox: sandbox,
		sshd: complaints(parts["sshd"], sshdAside), visudo: complaints(parts["visudo"], visudoAside), faults: parts["fault"],
		untriedRules: parts["untried"], rules: strings.Join(parts["rules"], " "),
	}
	if neighbour := parts["neighbour"]; len(neighbour) == 2 {
		w.hop, w.device = neighbour[0], neighbour[1]
	}
	listens := listenAddresses(parts["settings"], parts["sockets"])
	if len(listens) > 0 && !slices.ContainsFunc(listens, func(at string) bool { return accepts(at, server) }) {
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

// confinements returns the settings of a unit file that confine its service, as NAME=VALUE.
func confinements(unit string) (settings []string) {
	var joined string
	for line := range strings.Lines(unit + "\n\n") { // An empty line ends a last one that is continued.
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") {
			continue
		}
		if start, continued := strings.CutSuffix(line, `\`); continued {
			joined += start + " "
			continue
		}
		name, value, assigns := strings.Cut(joined+line, "=")
		if name, joined = strings.TrimSpace(name), ""; assigns && confining.MatchString(name) {
			settings = append(settings, name+"="+strings.TrimSpace(value))
		}
	}
	return settings
}

// listenAddresses returns where an sshd with these settings would be reached: at its sockets, if systemd holds any for it.
func listenAddresses(settings, sockets []string) (addresses []string) {
	if len(settings) > 0 && len(sockets) > 0 {
		return firstWords(sockets)
	}
	for _, line := range settings {
		if name, value, _ := strings.Cut(line, " "); strings.EqualFold(name, "listenaddress") {
			addresses = append(addresses, value)
		}
	}
	return firstWords(addresses) // A routing domain may follow.
}

// accepts reports whether listening on an address may take in a connection to server.
func accepts(listen string, server netip.AddrPort) bool {
	at, err := netip.ParseAddrPort(listen)
	if err != nil {
		return true
	}
	// systemd's sockets take IPv4 on the IPv6 wildcard too.
	wildcard := at.Addr().IsUnspecified() && (at.Addr().Is6() || server.Addr().Is4())
	return at.Port() == server.Port() && (wildcard || at.Addr().WithZone("") == server.Addr().WithZone(""))
}
