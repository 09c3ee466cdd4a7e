package kind

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

var (
	//go:embed sshd_prelude.sh
	sshdPrelude string
	//go:embed sshd.sh
	sshdScript string
	//go:embed sshd_match.sh
	sshdMatchScript string
)

// SSHDPrelude returns the start of every script that asks sshd for its settings. See sshd_prelude.sh.
func SSHDPrelude() string { return sshdPrelude }

// sshdProbe asks what a script about sshd prints. Without a port, sshd -T fails
// on any Match LocalPort, so the script gets any_port, which no block names.
func sshdProbe(script string, args ...string) *executorv1.Probe {
	return scriptProbe(sshdPrelude+"any_port='-C lport=1'\n"+script, args...)
}

// sshdView is how sshd treats the keys of one user. It is empty if there is no sshd to ask.
type sshdView struct {
	// said holds the lines of sshd.sh by their first word, in lower case. Besides sshd's keywords:
	//
	//	suil-reads       sshd reads ~/.ssh/authorized_keys
	//	suil-unreadable  the user cannot read that file, and sshd reads it as the user
	//	suil-group       a group of the user's, if any setting asks
	//	suil-no-shell    the user's shell, which cannot be run
	//	suil-locked      the account is locked, and PAM is not asked
	//	suil-expired     the account has expired
	//	suil-debian      sshd has Debian's patches
	said map[string][]string
	// others holds the lines of the other files that sshd takes the user's keys from.
	others map[string][]string
	// conditional holds the keywords whose value depends on the connection, and so is not known.
	conditional []string
	// truncated says that the other files are too large to read to the end.
	truncated bool
}

func sshdProbes(user string) []*executorv1.Probe {
	return []*executorv1.Probe{sshdProbe(sshdScript, "sshd", user), sshdProbe(sshdMatchScript)}
}

func newSSHDView(observed []*executorv1.Observation) *sshdView {
	answer := observed[0].GetCommand()
	v := &sshdView{said: make(map[string][]string), others: make(map[string][]string), truncated: answer.GetTruncated()}
	v.conditional = strings.Fields(string(observed[1].GetCommand().GetStdout()))
	var file string
	for line := range strings.Lines(string(answer.GetStdout())) {
		switch word, rest, _ := strings.Cut(bare(line), " "); word {
		case "suil-file":
			file = rest
		case "suil-line":
			v.others[file] = append(v.others[file], rest)
		default:
			v.said[strings.ToLower(word)] = append(v.said[strings.ToLower(word)], rest)
		}
	}
	return v
}

// values returns what is known to hold for every connection.
func (v *sshdView) values(word string) []string {
	if slices.Contains(v.conditional, word) {
		return nil
	}
	return v.said[word]
}

func (v *sshdView) value(word string) string { return strings.Join(v.values(word), " ") }
func (v *sshdView) has(word string) bool     { return v.values(word) != nil }

// distrusts reports whether StrictModes makes sshd ignore the keys below a home.
func (v *sshdView) distrusts(home *executorv1.PathState, user *executorv1.UserState) bool {
	writable := home.GetMode() & 0o022
	if v.has("suil-debian") && home.GetGid() == user.GetGid() {
		writable &^= 0o020 // Debian allows a group that holds only the user.
	}
	return v.value("strictmodes") == "yes" && (writable != 0 || isForeign(home, user))
}

// isForeign reports whether a path is neither the user's nor root's.
func isForeign(found *executorv1.PathState, user *executorv1.UserState) bool {
	return found.GetUid() != 0 && found.GetUid() != user.GetUid()
}

// refusal returns why sshd would let no key log in as the user, or "".
func (v *sshdView) refusal(name string, uid uint32) string {
	setting := func(keyword string) string {
		return fmt.Sprintf("it has %s %s", keyword, v.value(strings.ToLower(keyword)))
	}
	users, groups := []string{name}, v.said["suil-group"]
	// A pattern such as ann@10.* allows some connections, and denies only some.
	var allowed []string
	for _, pattern := range v.values("allowusers") {
		if at := strings.LastIndex(pattern, "@"); at >= 0 {
			allowed = append(allowed, pattern[:at])
		}
		allowed = append(allowed, pattern)
	}
	methods := v.value("authenticationmethods")
	switch {
	case v.has("authorizedkeysfile") && !v.has("suil-reads"):
		return setting("AuthorizedKeysFile")
	case v.value("pubkeyauthentication") == "no":
		return setting("PubkeyAuthentication")
	case methods != "" && methods != "any" && !strings.Contains(methods, "publickey"):
		return setting("AuthenticationMethods")
	case uid == 0 && v.value("permitrootlogin") == "no":
		return setting("PermitRootLogin")
	case v.value("refuseconnection") == "yes":
		return setting("RefuseConnection")
	case matchesAny(v.values("denyusers"), users):
		return setting("DenyUsers")
	case allowed != nil && !matchesAny(allowed, users):
		return setting("AllowUsers")
	case matchesAny(v.values("denygroups"), groups):
		return setting("DenyGroups")
	case v.has("allowgroups") && groups != nil && !matchesAny(v.values("allowgroups"), groups):
		return setting("AllowGroups")
	case v.has("suil-no-shell"):
		return fmt.Sprintf("the user's shell, %s, cannot be run", v.value("suil-no-shell"))
	case v.has("suil-expired"):
		return "the account has expired"
	case v.has("suil-locked"):
		return `the account is locked, and it has UsePAM no: the password_hash "*" allows keys alone`
	}
	return ""
}

// matchesAny reports whether any name matches any of sshd's patterns, in which * and ? are wildcards.
func matchesAny(patterns, names []string) bool {
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		re, err := regexp.Compile("^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$")
		return err == nil && slices.ContainsFunc(names, re.MatchString)
	})
}

// refusesType returns the type of a line's key if sshd accepts no signature from such a key, or "".
func (v *sshdView) refusesType(line string) string {
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	accepted := v.value("pubkeyacceptedalgorithms") + v.value("pubkeyacceptedkeytypes")
	if err != nil || accepted == "" || slices.Contains(options, "cert-authority") || slices.Contains(v.conditional, "pubkeyacceptedkeytypes") {
		return ""
	}
	for algorithm := range strings.SplitSeq(accepted, ",") {
		if algorithm == key.Type() || key.Type() == ssh.KeyAlgoRSA && (algorithm == ssh.KeyAlgoRSASHA256 || algorithm == ssh.KeyAlgoRSASHA512) {
			return ""
		}
	}
	return key.Type()
}
