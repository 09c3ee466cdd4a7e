package console

import (
	"fmt"
	"html/template"
	"reflect"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/phrase"
)

// functions are those that every template can call. What only one screen needs is a method of its view.
func functions() template.FuncMap {
	return template.FuncMap{
		"asset":     assetURL,
		"link":      link,
		"nodeURL":   nodeURL,
		"runURL":    runURL,
		"planURL":   planURL,
		"reportURL": reportURL,

		"shortRun":  phrase.ShortRun,
		"shortHash": phrase.ShortHash,
		"resource":  phrase.Resource,
		"position":  phrase.Position,
		"duration":  phrase.Duration,
		"count":     func(n reflect.Value, noun string) string { return phrase.Count(n.Int(), noun) },
		"join":      strings.Join,
		"words":     words,
		"sentence":  sentence,
		"elapsed":   phrase.Elapsed,
		"ago":       ago,
		"exact":     exactTime,
		"iso":       func(t *timestamppb.Timestamp) string { return t.AsTime().Format(time.RFC3339) },

		"state":     stateBadge,
		"badge":     func(t tone, text string) badge { return badge{t, text} },
		"diffLines": diffLines,
		"someNodes": someNodes,
		"affected":  affected,
	}
}

// words returns an enum's value as it reads in a sentence.
func words(e protoreflect.Enum) string { return strings.ReplaceAll(enumword.Of(e), "_", " ") }

// sentence gives one of the API's messages a capital and a full stop.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	word, _, _ := strings.Cut(text, " ")
	// A name, such as web1 or suilctl, keeps its spelling.
	if !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) && !strings.HasPrefix(word, "suil") {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	if strings.ContainsAny(text[len(text)-1:], ".?!") {
		return text
	}
	return text + "."
}

// ago returns a time as "5 min ago" or "in 2 days".
func ago(t *timestamppb.Timestamp) string {
	d, format := time.Since(t.AsTime()), "%s ago"
	if d < 0 {
		d, format = -d, "in %s"
	}
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf(format, fmt.Sprintf("%d s", d/time.Second))
	case d < 90*time.Minute:
		return fmt.Sprintf(format, fmt.Sprintf("%d min", d.Round(time.Minute)/time.Minute))
	case d < 2*day:
		return fmt.Sprintf(format, fmt.Sprintf("%d h", d.Round(time.Hour)/time.Hour))
	}
	return fmt.Sprintf(format, fmt.Sprintf("%d days", d.Round(day)/day))
}

func exactTime(t *timestamppb.Timestamp) string { return t.AsTime().Format("2006-01-02 15:04:05 UTC") }

// A tone is a colour with a shape of its own, so that neither has to be told apart alone.
type tone string

const (
	toneOK      tone = "ok"
	toneChanged tone = "changed"
	toneFailed  tone = "failed"
	toneWarn    tone = "warn"
	toneRunning tone = "running"
	tonePaused  tone = "paused"
	toneMuted   tone = "muted"
)

// A badge is a state, for the template "badge".
type badge struct {
	Tone tone
	Text string
}

// stateBadge returns the badge of any of the API's states, so that one word has one look everywhere.
func stateBadge(e protoreflect.Enum) badge {
	switch text := words(e); text {
	case "unchanged", "succeeded", "converged", "passed", "finished":
		return badge{toneOK, text}
	case "changed", "would change", "known after apply":
		return badge{toneChanged, text}
	case "noop":
		return badge{toneChanged, "would change"}
	case "failed", "failing", "rejected", "halted", "reverted", "unreachable", "error":
		return badge{toneFailed, text}
	case "canceled", "interrupted", "unknown", "drifted", "silent", "warning":
		return badge{toneWarn, text}
	case "running":
		return badge{toneRunning, text}
	case "paused":
		return badge{tonePaused, text}
	case "":
		return badge{toneMuted, "unknown"}
	default:
		return badge{toneMuted, text}
	}
}

// A diffLine is a line of a diff, with its sign. Its kind is "add", "del", "hunk" or "same".
type diffLine struct{ Kind, Text string }

// diffLines returns a change as the lines of a diff, or nothing if both sides fit on one line.
func diffLines(c *suilv1.Change) (lines []diffLine) {
	add := func(kind, prefix, text string) {
		for line := range strings.Lines(text) {
			lines = append(lines, diffLine{kind, prefix + strings.TrimSuffix(line, "\n")})
		}
	}
	diff := c.GetDiff()
	if diff == "" && strings.Contains(c.GetBefore()+c.GetAfter(), "\n") {
		add("del", "-", c.GetBefore())
		add("add", "+", c.GetAfter())
	}
	for line := range strings.Lines(phrase.Hunks(diff)) {
		switch line[0] {
		case '+':
			add("add", "", line)
		case '-':
			add("del", "", line)
		case '@', '\\':
			add("hunk", "", line)
		default:
			add("same", "", line)
		}
	}
	return lines
}

// nodeList is the start of a list of nodes, and how many more it has.
type nodeList struct {
	Names []string
	More  int
}

func someNodes(names []string) nodeList {
	shown := min(len(names), 40)
	return nodeList{names[:shown], len(names) - shown}
}
