package inventory

import (
	"slices"

	"suil.dev/suil/internal/phrase"
)

// notes gathers what to tell the user, each thing once however many hosts it concerns.
type notes struct {
	order []note
	hosts map[note][]string
}

type note struct{ subject, text string }

// add notes something about a variable, a file or a group. The host may be "".
func (n *notes) add(host, subject, text string) {
	key := note{subject, text}
	hosts, known := n.hosts[key]
	if n.hosts == nil {
		n.hosts = make(map[note][]string)
	}
	if !known {
		n.order = append(n.order, key)
	}
	if host != "" && (len(hosts) == 0 || hosts[len(hosts)-1] != host) {
		hosts = append(hosts, host)
	}
	n.hosts[key] = hosts
}

func (n *notes) lines() (lines []string) {
	for _, key := range n.order {
		subject := key.subject
		if hosts := n.hosts[key]; len(hosts) > 0 {
			subject += " (" + firstFew(hosts) + ")"
		}
		lines = append(lines, subject+": "+key.text)
	}
	slices.Sort(lines)
	return lines
}

func firstFew(items []string) string { return phrase.Some(items[:min(len(items), 3)], len(items)) }
