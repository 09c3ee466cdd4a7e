package importer_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/importer"
)

// secret is among the values and messages of every sample.
const secret = "hunter2"

type sample struct {
	file string
	node string
	noop bool
	want []string // as summary writes them
}

func samples() []sample {
	return []sample{
		{file: "puppet-noop.yaml", want: []string{"h1 interval dry noop 3+0/10: would_change file[/srv/peers/puppet/a], would_change file[/srv/peers/puppet/b], would_change file[/srv/peers/puppet/c]"}},
		{file: "puppet-changed.yaml", want: []string{"h1 interval changed 3+0/10: changed file[/srv/peers/puppet/a], changed file[/srv/peers/puppet/b], changed file[/srv/peers/puppet/c]"}},
		{file: "puppet-unchanged.yaml", want: []string{"h1 interval unchanged 0+0/10"}},
		{file: "puppet-failed.yaml", want: []string{"h1 interval failed 1+1/12: failed exec[break], changed file[/srv/peers/puppet/a], skipped file[/srv/peers/puppet/d]"}},
		{file: "ansible-noop.json", noop: true, want: []string{"h1 push dry noop 3+0/5: would_change copy[file a], would_change copy[file b], would_change copy[file c], skipped fail[tolerated], skipped fail[break]"}},
		{file: "ansible-changed.json", want: []string{"h1 push changed 3+0/5: changed copy[file a], changed copy[file b], changed copy[file c], skipped fail[tolerated], skipped fail[break]"}},
		{file: "ansible-mixed.json", want: []string{
			"h1 push unchanged 0+0/5: skipped fail[tolerated], skipped fail[break]",
			"h2 push failed 3+1/5: changed copy[file a], changed copy[file b], changed copy[file c], skipped fail[tolerated], failed fail[break]",
			"h3 push failed 0+1/1: failed copy[file a]",
		}},
		{file: "cfengine.log", node: "cf1", want: []string{"cf1 interval changed", "cf1 interval unchanged", "cf1 interval failed"}},
		{file: "salt.json", want: []string{
			"web1 push changed 1+0/3: changed file.managed[motd]",
			"web2 push dry noop 1+0/1: would_change file.managed[motd]",
			"web3 push failed",
			"web4 push failed",
			"web5 push failed 0+1/1: failed file.managed[motd]",
		}},
		{file: "chef-changed.json", want: []string{"db1 interval changed 1+0/2: changed file[/etc/motd]"}},
		{file: "chef-early-failure.json", node: "db2", want: []string{"db2 interval failed"}},
		{file: "dsc.json", want: []string{
			"WIN1 interval dry noop 1+0/2: would_change Service[Spooler]",
			"WIN2 push failed 0+1/1: failed User[Deploy]",
		}},
	}
}

func (s sample) tool() suilv1.Tool {
	name := strings.FieldsFunc(s.file, func(r rune) bool { return r == '-' || r == '.' })[0]
	return suilv1.Tool(suilv1.Tool_value["TOOL_"+strings.ToUpper(name)])
}

func (s sample) options() importer.Options {
	return importer.Options{Node: s.node, Noop: s.noop, WrittenAt: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
}

func (s sample) read(tb testing.TB) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", s.file))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func (s sample) parse(t *testing.T, data []byte) []importer.Run {
	t.Helper()
	runs, err := importer.Parse(s.tool(), data, s.options())
	if err != nil {
		t.Fatalf("%s: %v", s.file, err)
	}
	return runs
}

// summary gives a line for each run: node, trigger, status, changed+failed/total,
// and the resources that are not unchanged.
func summary(runs []importer.Run) []string {
	word := func(enum fmt.Stringer, prefix string) string {
		return strings.ToLower(strings.TrimPrefix(enum.String(), prefix))
	}
	var lines []string
	for _, run := range runs {
		row := run.Row
		line := row.GetNode() + " " + word(row.GetTrigger(), "TRIGGER_")
		if row.GetNoop() {
			line += " dry"
		}
		line += " " + word(row.GetStatus(), "CONVERGENCE_STATUS_")
		if row.ResourcesTotal != nil {
			line += fmt.Sprintf(" %d+%d/%d", row.GetResourcesChanged(), row.GetResourcesFailed(), row.GetResourcesTotal())
		}
		separator := ": "
		for _, res := range run.Report.GetResources() {
			if res.GetOutcome() != suilv1.Outcome_OUTCOME_UNCHANGED {
				line += fmt.Sprintf("%s%s %s[%s]", separator, word(res.GetOutcome(), "OUTCOME_"), res.GetId().GetKind(), res.GetId().GetName())
				separator = ", "
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func TestReportsGiveStatusCountsAndNamesButNoValues(t *testing.T) {
	keys := map[string]bool{}
	for _, s := range samples() {
		runs := s.parse(t, s.read(t))
		if diff := cmp.Diff(s.want, summary(runs)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", s.file, diff)
		}
		if strings.Contains(fmt.Sprint(runs), secret) {
			t.Errorf("%s: a value was kept: %v", s.file, runs)
		}
		for _, run := range runs {
			if keys[run.Key] {
				t.Errorf("%s: %s shares its key with another run", s.file, run.Row.GetNode())
			}
			keys[run.Key] = true
		}
	}
}

func TestTimesAndRevisions(t *testing.T) {
	for file, want := range map[string]string{
		"puppet-failed.yaml": "2026-12-25T06:24:46Z 48ms 1798179886",
		"ansible-mixed.json": "2026-12-25T06:24:51Z 1.777s unknown",
		"salt.json":          "2026-03-01T11:59:58Z 2s unknown",
		"chef-changed.json":  "2026-03-01T09:00:00Z 12s unknown",
		"dsc.json":           "2026-03-01T13:21:43Z 21s AB12",
	} {
		s := sample{file: file}
		row := s.parse(t, s.read(t))[0].Row
		started := row.GetStartedAt().AsTime()
		took := row.GetFinishedAt().AsTime().Sub(started).Round(time.Millisecond)
		if got := fmt.Sprint(started.Format(time.RFC3339), " ", took, " ", row.GetConfigRevision()); got != want {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
}

func TestWindowsTextReadsTheSame(t *testing.T) {
	for _, s := range samples() {
		crlf := bytes.ReplaceAll(s.read(t), []byte("\n"), []byte("\r\n"))
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
		if err != nil {
			t.Fatal(err)
		}
		want := s.parse(t, s.read(t))
		for _, data := range [][]byte{wide, append([]byte("\ufeff"), crlf...)} {
			if diff := cmp.Diff(want, s.parse(t, data), cmp.Comparer(proto.Equal)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", s.file, diff)
			}
		}
	}
}

func TestPuppetReportInJSONWithoutResources(t *testing.T) {
	for file, want := range map[string]string{
		"puppet-noop.yaml":   "h1 interval dry noop 3+0/10",
		"puppet-failed.yaml": "h1 interval failed 1+1/12",
	} {
		s := sample{file: file}
		var report map[string]any
		if err := yaml.Unmarshal(s.read(t), &report); err != nil {
			t.Fatal(err)
		}
		delete(report, "resource_statuses")
		data, err := json.Marshal(report)
		if err != nil {
			t.Fatal(err)
		}
		if got := summary(s.parse(t, data))[0]; got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestPuppetExitCodeStandsInForAReport(t *testing.T) {
	for code, want := range map[int32]string{0: "unchanged", 1: "failed", 2: "changed", 4: "failed", 6: "failed"} {
		opts := sample{node: "h1"}.options()
		opts.ExitCode = &code
		runs, err := importer.Parse(suilv1.Tool_TOOL_PUPPET, nil, opts)
		if got := summary(runs); err != nil || got[0] != "h1 interval "+want {
			t.Errorf("exit code %d: got %q, %v; want %s", code, got, err, want)
		}
	}
}

func TestGrownLogKeepsTheKeysOfItsOldRuns(t *testing.T) {
	s := sample{file: "cfengine.log", node: "cf1"}
	log := s.read(t)
	first, _, _ := bytes.Cut(log, []byte("\n"))
	before, after := s.parse(t, first), s.parse(t, append(log, first...))
	if before[0].Key != after[0].Key || after[0].Key == after[3].Key {
		t.Errorf("keys: %s, then %s and %s", before[0].Key, after[0].Key, after[3].Key)
	}
}

func TestNodeMustBeKnownAndUnambiguous(t *testing.T) {
	for s, want := range map[*sample]string{
		{file: "cfengine.log"}:                   "does not name its machine",
		{file: "cfengine.log", node: "a\x1b[2J"}: "not a host name",
		{file: "ansible-mixed.json", node: "h1"}: "several machines",
	} {
		if _, err := importer.Parse(s.tool(), s.read(t), s.options()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s as %q: got %v, want %q", s.file, s.node, err, want)
		}
	}
}

func TestAnotherToolsReportIsRefused(t *testing.T) {
	for _, s := range samples() {
		for _, other := range samples() {
			if other.tool() == s.tool() {
				continue
			}
			_, err := importer.Parse(other.tool(), s.read(t), other.options())
			if err == nil || strings.Contains(err.Error(), secret) {
				t.Errorf("%s as %v: got %v", s.file, other.tool(), err)
			}
		}
	}
}

// A cut between the runs of one file leaves whole runs. No cut may misread one.
func TestCutReportIsRefusedOrRight(t *testing.T) {
	for _, s := range samples() {
		data := s.read(t)
		rapid.Check(t, func(t *rapid.T) {
			cut := len(data) - rapid.IntRange(1, len(data)).Draw(t, "bytes lost")
			runs, err := importer.Parse(s.tool(), data[:cut], s.options())
			if diff := cmp.Diff(s.want[:len(runs)], summary(runs)); err == nil && diff != "" {
				t.Fatalf("%s cut at %d (-want +got):\n%s", s.file, cut, diff)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range samples() {
		f.Add(int32(s.tool()), s.read(f))
	}
	f.Fuzz(func(t *testing.T, tool int32, data []byte) {
		runs, _ := importer.Parse(suilv1.Tool(tool), data, sample{node: "h1"}.options())
		for _, run := range runs {
			row := run.Row
			if row.GetResourcesChanged()+row.GetResourcesFailed() > row.GetResourcesTotal() || row.GetConfigRevision() == "" {
				t.Errorf("row breaks the ledger's rules: %v", row)
			}
		}
	})
}
