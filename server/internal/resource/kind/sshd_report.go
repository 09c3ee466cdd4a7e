package kind

import (
	"path"
	"regexp"
	"strings"
)

// sshdReport is what sshd says of one keyword, and of a drop-in that is to set it.
type sshdReport struct {
	// value is the one in effect.
	value string
	// includes says that sshd reads the drop-in's folder.
	includes bool
	// winner is the "FILE:LINE" that sets the keyword whatever the drop-in says, if any does.
	winner string
	// global and globalWinner are value and winner for a connection that no Match block takes in.
	global, globalWinner string
}

var (
	sshdIncludes = regexp.MustCompile(`^debug2: (.+) line (\d+): (new include|including) (.+)$`)
	sshdSets     = regexp.MustCompile(`^debug3: (.+):(\d+) setting ([A-Za-z0-9]+)`)
)

// secondPass is sshd's name for its main file while it reads the Match blocks.
const secondPass = "reprocess config"

// parseSSHDReport reads the output of sshd_setting.sh. sshd keeps the first value
// that it reads, except that a Match block overrides all that is outside one.
func parseSSHDReport(output, keyword, dropIn string) (r sshdReport) {
	var includer string
	var passed, matching bool // whether sshd is past the drop-in's place, and in its second pass
	for line := range strings.Lines(output) {
		line = bare(line)
		if name, value, _ := strings.Cut(line, " "); strings.EqualFold(name, keyword) {
			r.value = strings.TrimSpace(r.value + " " + value)
		} else if name == "suil-global" {
			if name, value, _ := strings.Cut(value, " "); strings.EqualFold(name, keyword) {
				r.global = strings.TrimSpace(r.global + " " + value)
			}
		} else if strings.Contains(line, "config "+secondPass) {
			matching = true
		} else if m := sshdIncludes.FindStringSubmatch(line); m != nil && !matching {
			if reads, _ := path.Match(m[4], dropIn); reads && m[3] == "new include" {
				r.includes, includer = true, m[1]
			}
			passed = passed || m[3] == "including" && r.includes && (m[1] == includer && (path.Dir(m[4]) != path.Dir(dropIn) || m[4] >= dropIn))
		} else if m := sshdSets.FindStringSubmatch(line); m != nil {
			passed = passed || m[1] == includer
			if !strings.EqualFold(m[3], keyword) {
				continue
			}
			place := strings.Replace(m[1], secondPass, sshdConfig, 1) + ":" + m[2]
			if matching {
				r.winner = place
				break
			}
			if !passed && r.winner == "" {
				r.winner, r.globalWinner = place, place
			}
		}
	}
	return r
}
