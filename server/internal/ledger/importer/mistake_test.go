package importer_test

import (
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/importer"
)

func TestAnErrorNamesWhatCannotBeRead(t *testing.T) {
	for _, c := range []struct {
		tool         suilv1.Tool
		report, want string
	}{
		{suilv1.Tool_TOOL_ANSIBLE, `{"plays": [{"play": {"duration": {"start": "31/01/2025"}}}]}`, `"plays.play.duration.start" is not a time such as`},
		{suilv1.Tool_TOOL_ANSIBLE, `{"plays": [{"play": {"duration": {"end": 1738333800}}}]}`, `"plays.play.duration.end" is not a time such as`},
		{suilv1.Tool_TOOL_DSC, `{"StartDate": "31/01/2025"}`, `"StartDate" is not a time such as`},
		{suilv1.Tool_TOOL_CHEF, `[12]`, "it has a JSON number where an object belongs"},
	} {
		if _, err := importer.Parse(c.tool, []byte(c.report), importer.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.report, err, c.want)
		}
	}
}

func TestALogIsReadTheSameWithAnyLineEnds(t *testing.T) {
	const line = "1738333800,1738333801: Outcome of version v1 (agent-0): Promises observed to be kept 100%, Promises repaired 0%, Promises not repaired 0%"
	keys := map[string]bool{}
	for _, end := range []string{"\n", "\r\n", "\r"} {
		runs, err := importer.Parse(suilv1.Tool_TOOL_CFENGINE, []byte(line+end+line+end), importer.Options{Node: "a"})
		if err != nil || len(runs) != 2 {
			t.Fatalf("%q: %d runs, %v", end, len(runs), err)
		}
		keys[runs[0].Key+runs[1].Key] = true
	}
	if len(keys) != 1 {
		t.Error("the keys depend on the line ends")
	}
}
