package inspect

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/linux"
	"suil.dev/suil/server/internal/resource/kind"
)

// readSysctls describes the live values of the settings that can be written, and that every user can read.
// The kernel has a thousand, so "*" alone selects those that a file in /etc sets.
func (r *reader) readSysctls(ctx context.Context) {
	patterns := r.patternsOf(kindSysctl)
	if len(patterns) == 0 {
		return
	}
	listed, _ := r.output(ctx, command("find", "/proc/sys", "-xdev", "-type", "f", "-perm", "-0204")) // It fails if a setting goes meanwhile.
	var keys []string
	for line := range strings.Lines(listed) {
		keys = append(keys, sysctlKey(strings.TrimPrefix(strings.TrimSuffix(line, "\n"), "/proc/sys/")))
	}
	configured := r.configuredSysctls(ctx)
	keys = slices.DeleteFunc(keys, func(key string) bool {
		selected := false
		for _, p := range patterns {
			// The kernel changes ns_last_pid with every process.
			eligible := p.exact() || key != "kernel.ns_last_pid" && (p.Name != "*" || configured[key])
			selected = eligible && p.matchesKey(key) || selected
		}
		return !selected
	})

	for i, answer := range r.askEach(ctx, keys, sysctlProbe) {
		id, value := kind.ID{Kind: kindSysctl, Name: keys[i]}, strings.Join(strings.Fields(string(answer.GetSysctl().GetValue())), " ")
		if value == "" {
			r.state.leaveOut(id, "it has no value")
			continue
		}
		item := text(value)
		if n, err := strconv.ParseInt(value, 10, 64); err == nil && strconv.FormatInt(n, 10) == value {
			item = number(n)
		}
		r.propose(id, &kind.Sysctl{Key: keys[i], Value: new(kind.Word(value))}, sysctlSettings, item)
		r.state.note(kind.ID{Kind: kindSysctl, Name: "*"}, "an apply gives each setting a file in /etc/sysctl.d, and changes no value")
	}
}

// matchesKey is matches for the key of a setting, in which a slash is an ordinary character.
func (p *pattern) matchesKey(key string) bool {
	flat := strings.NewReplacer("/", ".").Replace
	ok, _ := path.Match(flat(p.Name), flat(key)) // ParseQuery has checked the pattern.
	p.matched = p.matched || ok
	return ok
}

// sysctlKey is the inverse of [linux.SysctlPath].
func sysctlKey(setting string) string {
	return strings.NewReplacer("/", ".", ".", "/").Replace(setting)
}

func sysctlProbe(key string) *executorv1.Probe { return kind.SysctlProbe(linux.SysctlPath(key)) }

// configuredSysctls returns the keys that the files in /etc set.
func (r *reader) configuredSysctls(ctx context.Context) map[string]bool {
	files := append(r.glob(ctx, "/etc/sysctl.d/*.conf"), "/etc/sysctl.conf")
	keys := map[string]bool{}
	for line := range strings.Lines(strings.Join(r.databases(ctx, files...), "\n")) {
		// A comment yields a key that the kernel does not have.
		if key, _, ok := strings.Cut(line, "="); ok {
			keys[sysctlKey(linux.SysctlPath(strings.TrimPrefix(strings.TrimSpace(key), "-")))] = true
		}
	}
	return keys
}
