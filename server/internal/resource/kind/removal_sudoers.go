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

	// sudoName matches one user or group of sudoers(5). sudoRule matches a rule, and captures whom it is for.
	sudoName = regexp.MustCompile(`(?:"[^"]*"|\\.|[^\s,"=\\])+`)
	sudoRule = regexp.MustCompile(`^\s*(` + sudoName.String() + `(?:\s*,\s*` + sudoName.String() + `)*)\s+[^\s=][^=]*=`)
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

// loginsRules returns a sudoers text without the rights that are plainly those of others, and reports whether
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
	isOther := func(who string) bool {
		return sudoPlainName.MatchString(who) && !slices.Contains(names, strings.Trim(who, `"`))
	}
	var kept strings.Builder
	var line string
	for part := range strings.Lines(text) {
		if line += part; strings.HasSuffix(part, "\\\n") {
			continue
		}
		joined := strings.ReplaceAll(line, "\\\n", " ")
		if at := sudoRule.FindStringSubmatchIndex(joined); at == nil || sudoOther.MatchString(line) {
			kept.WriteString(line)
		} else if whom := slices.DeleteFunc(sudoName.FindAllString(joined[at[2]:at[3]], -1), isOther); len(whom) > 0 {
			needed = true
			kept.WriteString(joined[:at[2]] + strings.Join(whom, ", ") + joined[at[3]:])
		}
		line = ""
	}
	return kept.String() + line, needed
}
