package view

import (
	"fmt"
	"strconv"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// Originals returns the table of the files that were kept for a node.
func Originals() Table[*suilv1.Original] {
	return Table[*suilv1.Original]{
		textColumn("path", (*suilv1.Original).GetPath),
		textColumn("number", func(o *suilv1.Original) string { return strconv.Itoa(int(o.GetNumber())) }),
		textColumn("bytes", func(o *suilv1.Original) string { return strconv.FormatInt(o.GetSize(), 10) }),
		textColumn("mode", func(o *suilv1.Original) string { return fmt.Sprintf("%04o", o.GetMode()) }),
		textColumn("owner", (*suilv1.Original).GetOwner),
		textColumn("group", (*suilv1.Original).GetGroup),
		timeColumn("kept", (*suilv1.Original).GetKeptAt),
		idColumn("run", (*suilv1.Original).GetRunId, phrase.ShortRun),
	}
}

// Disowned returns the table of the resources that were forgotten.
func Disowned() Table[*suilv1.ResourceId] {
	return Table[*suilv1.ResourceId]{textColumn("disowned", phrase.Resource)}
}
