package kind

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

var (
	errLoginsRule = errors.New("it has a rule for the user that Suil logs in as")

	// sudoRule matches a rule of sudoers(5), and captures whom it is for.
	sudoRule = regexp.MustCompile(`^\s*((?:"[^"]*"|[^\s,"=])+(?:\s*,\s*(?:"[^"]*"|[^\s,"=])+)*)\s+[^\s=][^=]*=`)
	// sudoOther matches the other lines that look like one.
	sudoOther = regexp.MustCompile(`^\s*(#\D|Defaults|\w+_Alias\s)`)
	// sudoPlainName matches a user or a group that is named outright, and so is no alias, netgroup or number.
	sudoPlainName = regexp.MustCompile(`^(%?[a-z_][a-z0-9_.@$-]*|"%?[\w.@$ -]+")$`)
)

// loginProbes asks about the users that Suil logs in as.
func (d *Departures) loginProbes() (probes []*executorv1.Probe) {
	for _, login := range d.Logins {
		probes = append(probes, userProbe(login, false))
	}
	return probes
}

// loginsRules returns a sudoers text without the rules that are plainly for others, and reports whether
// any rule is left: one that Suil's login may need. users answers loginProbes, or is empty for any other text.
func loginsRules(text string, users []*executorv1.Observation, logins []string) (rest string, needed bool) {
	var names []string
	for i, observation := range users {
		if user := observation.GetUser(); user.GetUid() != 0 {
			names = append(names, logins[i], "%"+user.GetGroup())
			for _, group := range user.GetGroups() {
				names = append(names, "%"+group)
			}
		}
	}
	if len(names) == 0 {
		return text, false
	}
	mayBeLogin := func(who string) bool {
		who = strings.TrimSpace(who)
		return !sudoPlainName.MatchString(who) || slices.Contains(names, strings.Trim(who, `"`))
	}
	var kept strings.Builder
	var line string
	for part := range strings.Lines(text) {
		if line += part; strings.HasSuffix(part, "\\\n") {
			continue
		}
		rule := sudoRule.FindStringSubmatch(strings.ReplaceAll(line, "\\\n", " "))
		isRule := rule != nil && !sudoOther.MatchString(line)
		if !isRule || slices.ContainsFunc(strings.Split(rule[1], ","), mayBeLogin) {
			needed = needed || isRule
			kept.WriteString(line)
		}
		line = ""
	}
	return kept.String() + line, needed
}
