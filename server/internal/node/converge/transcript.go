package converge

import (
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/secret"
)

// transcript emits what a step prints, by whole lines, and keeps the end of it.
// It scrubs a stream, since a secret may be split between two chunks.
type transcript struct {
	reporter *reporter
	id       *suilv1.ResourceId
	stream   *secret.Stream
	// withheld says that none of the output may be shown. Its end is then kept in hidden.
	withheld bool
	hidden   string
	// partial is the unfinished last line, and tail the end of what was emitted.
	partial, tail string
}

func (r *reporter) transcript(s *step, all resources) *transcript {
	return &transcript{reporter: r, id: s.members[0].ID, stream: r.scrubber.Stream(), withheld: r.sensitive.mayPrintSecret(s, all)}
}

func (t *transcript) write(output []byte) {
	if t.withheld {
		t.tail, t.hidden = withheld+"\n", LastOutput(t.hidden+string(output))
		return
	}
	text := t.partial + t.stream.Next(string(output))
	whole := strings.LastIndexByte(text, '\n') + 1
	t.partial = text[whole:]
	t.emit(text[:whole])
}

func (t *transcript) close() { t.emit(t.partial + t.stream.Flush()) }

func (t *transcript) emit(scrubbed string) {
	if text := validText(scrubbed); text != "" {
		t.reporter.emitRedacted(&suilv1.Event{Kind: &suilv1.Event_ResourcePrinted{ResourcePrinted: &suilv1.ResourcePrinted{Id: t.id, Text: text}}})
		t.tail = LastOutput(t.tail + text)
	}
}

// LastOutput returns as much of the end of text as a result keeps. If it cuts, it says so
// in a first line, and goes on at the start of a line unless that would lose much.
func LastOutput(text string) string {
	const mark, longestDropped = "[earlier output left out]\n", maxOutput / 8
	if len(text) <= maxOutput {
		return text
	}
	end := text[len(text)-maxOutput+len(mark):]
	return mark + end[strings.IndexByte(end[:longestDropped], '\n')+1:]
}
