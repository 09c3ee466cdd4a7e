// Package view lays out the API's messages for people. Every function is pure:
// messages in, styled lines out.
package view

import (
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

func resources(ids []*suilv1.ResourceId) (names []string) {
	for _, id := range ids {
		names = append(names, phrase.Resource(id))
	}
	return names
}

func osName(os *suilv1.OperatingSystem) string {
	return strings.TrimSpace(os.GetDistro() + " " + os.GetVersion())
}

// Words returns an enum's value as it reads in a sentence.
func Words(e protoreflect.Enum) string { return strings.ReplaceAll(plain.Word(e), "_", " ") }

func localTime(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Local().Format("2006-01-02 15:04")
}

func exactTime(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Format(time.RFC3339)
}

// separated joins the parts that are not blank.
func separated(separator string, parts ...styled.Line) styled.Line {
	var line styled.Line
	for _, part := range parts {
		if len(line) > 0 && len(part) > 0 {
			line = append(line, styled.Plain.Text(separator)...)
		}
		line = append(line, part...)
	}
	return line
}

// labelled puts a label before the first line of text. Further lines keep their
// own indentation.
func labelled(label styled.Line, text string) []styled.Line {
	first, rest, _ := strings.Cut(text, "\n")
	return append([]styled.Line{separated(" ", label, styled.Plain.Text(first))}, styled.Plain.Block(rest)...)
}

// hinted is labelled, with any hint on a line below. Every hint is shown through it.
func hinted(label styled.Line, text, hint string) []styled.Line {
	if hint == "" {
		return labelled(label, text)
	}
	return append(labelled(label, text), styled.Indent(2, labelled(styled.Cyan.Text("hint:"), hint)...)...)
}
