package kind

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	sshdConfig  = "/etc/ssh/sshd_config"
	sshdDropIns = "/etc/ssh/sshd_config.d"
)

var (
	//go:embed sshd_setting.sh
	sshdSettingScript string

	sshdKeyword = regexp.MustCompile(`^[A-Za-z0-9]+$`)
)

// SSHDSetting is one setting of the OpenSSH server, judged by the value in effect.
type SSHDSetting struct {
	Keyword    string   `attr:"keyword,key" doc:"A keyword of sshd_config that takes one line, such as X11Forwarding."`
	Value      Word     `attr:"value" doc:"Its value, as sshd -T prints it."`
	Accept     []string `attr:"accept,meta" doc:"Other values that are left as they are, such as stricter ones."`
	AtMost     bool     `attr:"at_most,meta" doc:"Whether a lower number is left as it is. That excludes 0, which sshd often takes for no limit."`
	Exceptions []string `attr:"exceptions,meta" doc:"The Match blocks that may give it any value, each by its criteria, such as Address 10.0.0.0/8."`
}

// Validate implements Resource.
func (s *SSHDSetting) Validate() error {
	switch {
	case !sshdKeyword.MatchString(s.Keyword), strings.EqualFold(s.Keyword, "match"), strings.EqualFold(s.Keyword, "include"):
		return invalid("keyword", "%q is not the name of a setting of sshd", s.Keyword)
	case strings.TrimSpace(string(s.Value)) == "":
		return invalid("value", "is required")
	case strings.ContainsFunc(string(s.Value), unicode.IsControl):
		return invalid("value", "must be a single line")
	case s.AtMost && !isNumber(string(s.Value)):
		return invalid("at_most", "needs a value that is a whole number")
	}
	return nil
}

// Probes implements Resource. All settings share the second.
func (s *SSHDSetting) Probes() []*executorv1.Probe {
	return []*executorv1.Probe{textProbe(s.file(), false), sshdProbe(sshdSettingScript)}
}

// Diff implements Resource.
func (s *SSHDSetting) Diff(in Input) (Diff, error) {
	d := Diff{Set: Set{SetValidator: Argv{"sshd", "-t"}, Reads: []string{path.Dir(sshdConfig)}}}
	file, answer := in.Observed[0].GetPath(), in.Observed[1].GetCommand()
	old, err := textOf(file)
	switch {
	case err != nil:
		return d, err
	case answer.GetStatus() == statusNotFound:
		return d, missing("the node has no sshd")
	case answer.GetStatus() != 0:
		return d, missing("sshd refuses its configuration: run sshd -t on the node to see why")
	case answer.GetTruncated():
		return d, errors.New("sshd's configuration is too large to check: it must be well under 1 MiB")
	}
	report := parseSSHDReport(string(answer.GetStdout()), s.Keyword, s.file())
	if report.value == "" {
		return d, mendedBy(fmt.Errorf("this sshd has no setting %s, or reports it under another name", s.Keyword), replacesPackage)
	}
	if s.accepts(report.value) && report.global != "" { // A Match block may put it right only for some.
		report.value, report.winner = report.global, report.globalWinner
	}

	d.Ineffective = cmp.Or(s.overridden(report, in.Scope), s.contradicted(parseSSHDFiles(string(answer.GetStdout())), in.Scope))
	if s.accepts(report.value) && old == "" {
		d.Vacant = true
		return d, nil
	}
	text := "# Managed by Suil. Changes made here are undone.\n" + s.Keyword + " " + string(s.Value) + "\n"
	if old != text {
		if !s.accepts(report.value) {
			d.change("value", report.value, string(s.Value))
		} else {
			d.compareText(file, text)
		}
		d.write(file, nil, inline(text))
	} else if d.Ineffective == nil && !s.accepts(report.value) {
		d.Ineffective = mendedBy(fmt.Errorf("sshd has %s %s, not %s: look at sshd's command line, and write the value as sshd -T prints it",
			s.Keyword, report.value, s.Value), mayChangeSSHDOptions)
	}
	return d, nil
}

// mayChangeSSHDOptions is a change to a unit, or to a file that may be the environment of sshd's.
func mayChangeSSHDOptions(c Change) bool {
	return c.touches(func(p string) bool { return !isWithin(p, sshdDropIns) })
}

func (s *SSHDSetting) accepts(value string) bool {
	if s.AtMost {
		have, _ := strconv.Atoi(value)
		if limit, _ := strconv.Atoi(string(s.Value)); 0 < have && have <= limit {
			return true
		}
	}
	// Versions of sshd differ in which of these two they print.
	same := strings.NewReplacer("without-password", "prohibit-password")
	return slices.ContainsFunc(append([]string{string(s.Value)}, s.Accept...), func(accepted string) bool {
		return strings.EqualFold(same.Replace(squeeze(accepted)), same.Replace(value))
	})
}

// overridden returns why sshd would not take the setting from its file, or nil.
func (s *SSHDSetting) overridden(report sshdReport, scope *Scope) error {
	if file, value := s.declaredAhead(scope); file != "" && !s.accepts(value) {
		return mendedBy(fmt.Errorf("the site's own %s sets %s %s, and wins", file, s.Keyword, value))
	}
	setsIt := func(c Change) bool {
		return c.ID.Kind != "sshd_setting" && c.writes(s.Keyword, func(p string) bool { return isWithin(p, sshdDropIns) })
	}
	switch {
	case s.accepts(report.value):
		return nil
	case report.winner != "":
		file, _, _ := strings.Cut(report.winner, ":")
		return mendedBy(fmt.Errorf("sshd has %s %s, not %s, because of %s: take it out there", s.Keyword, report.value, s.Value, report.winner),
			changeAt(file, sshdConfig), setsIt)
	case !report.includes:
		return mendedBy(fmt.Errorf(`sshd has %s %s, and does not read %s: put "Include %s/*.conf" first in %s`,
			s.Keyword, report.value, s.file(), sshdDropIns, sshdConfig), changeAt(sshdConfig), replacesPackage)
	}
	return nil
}

// declaredAhead returns a file of the catalogue that sshd reads before this setting's, and the value that it sets.
func (s *SSHDSetting) declaredAhead(scope *Scope) (file, value string) {
	for _, declared := range scope.OfKind("file") {
		f := declared.Resource.(*File)
		if path.Dir(f.Path) != sshdDropIns || path.Ext(f.Path) != ".conf" || f.Path >= cmp.Or(file, s.file()) || f.Content == nil || isFalse(f.Replace) || f.absent() {
			continue
		}
		for line := range strings.Lines(*f.Content) {
			keyword, rest, _ := strings.Cut(squeeze(line), " ")
			if strings.EqualFold(keyword, "match") {
				break
			}
			// Any other value may be a secret, or be written otherwise than sshd prints it.
			if strings.EqualFold(keyword, s.Keyword) && (rest == "yes" || rest == "no") {
				file, value = f.Path, rest
				break
			}
		}
	}
	return file, value
}

// file sorts after that of the module ssh, and before those of distributions and installers.
func (s *SSHDSetting) file() string {
	return sshdDropIns + "/01-suil-" + strings.ToLower(s.Keyword) + ".conf"
}

func (s *SSHDSetting) paths() []string { return []string{s.file()} }
func (s *SSHDSetting) after() []ID     { return containers(s.file()) }
func (*SSHDSetting) guarded() bool     { return true }
