package importer_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/importer"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// secret is among the values and messages in the samples of every tool but CFEngine, whose log has none.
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
	return importer.Options{Node: s.node, Noop: s.noop, Real: !s.noop, WrittenAt: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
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
		if got := summary(runs); err != nil || len(got) != 1 || got[0] != "h1 interval "+want {
			t.Errorf("exit code %d: got %q, %v; want %s", code, got, err, want)
		}
	}
}

func TestAFailureOfPuppetIsNotTakenForTheRunWhoseReportItLeft(t *testing.T) {
	s := sample{file: "puppet-changed.yaml"}
	earlier, opts := s.parse(t, s.read(t))[0], s.options()
	opts.ExitCode = new(int32(1))
	runs, err := importer.Parse(s.tool(), s.read(t), opts)
	if got := summary(runs); err != nil || len(got) != 1 || got[0] != "h1 interval failed" {
		t.Fatalf("got %q, %v", got, err)
	}
	if runs[0].Key == earlier.Key || !runs[0].Row.GetStartedAt().AsTime().After(earlier.Row.GetStartedAt().AsTime()) {
		t.Errorf("it does not follow the earlier run: %v", runs[0].Row)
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
		{file: "cfengine.log"}:                   "does not name its machine\n  hint: give a name with --node",
		{file: "cfengine.log", node: "a\x1b[2J"}: "not a host name",
		{file: "ansible-mixed.json", node: "h1"}: "several machines",
	} {
		if _, err := importer.Parse(s.tool(), s.read(t), s.options()); err == nil || !strings.Contains(fault.Text(err), want) {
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

func TestUTF16WithNoByteOrderMarkIsRefusedWithItsCause(t *testing.T) {
	for _, s := range samples() {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes(s.read(t))
		if err != nil {
			t.Fatal(err)
		}
		_, err = importer.Parse(s.tool(), wide, s.options())
		if err == nil || !strings.Contains(err.Error(), "UTF-16 with no byte order mark") || fault.HintOf(err) == "" {
			t.Errorf("%s: got %v", s.file, err)
		}
	}
}

// FuzzParse gives each input to the reader of every tool.
func FuzzParse(f *testing.F) {
	for _, s := range samples() {
		if data := s.read(f); len(data) < 8<<10 { // Larger seeds slow the fuzzer down.
			f.Add(data, s.node != "", s.noop)
		}
	}
	const puppet = "report_format: 12\nstatus: changed\ncorrective_change: false\nmetrics: {resources: {values: [[total, Total, 2]]}}\n"
	for _, seed := range []string{
		puppet + "host: h1\ntime: 2026-03-01T12:00:00Z\nresource_statuses: {a: {resource_type: File, title: a, changed: true}}",
		puppet + "host: h1\ntime: 9999-12-31T23:00:00-05:00",
		puppet + "host: !!binary /w==\ntime: 2026-03-01T12:00:00Z",
		puppet + "host: h1\ntime: 2026-03-01T12:00:00Z\ncode_id: !!binary /w==\njob_id: !!binary /w==\nresource_statuses: {a: {title: !!binary /w==}}",
		`{"plays": [{"play": {"id": "1", "duration": {"start": "2026-03-01T12:00:00Z"}}, "tasks": [{"hosts": {"h1": {"failed": true}}}]}], "stats": {"h1": {"ok": 1}}}`,
		`{"h1": {"a_|-a_|-a_|-a": {"__run_num__": 9000000000000000000}, "b_|-b_|-b_|-b": {}, "c_|-c_|-c_|-c": {"__run_num__": -9000000000000000000}}}`,
	} {
		f.Add([]byte(seed), false, false)
	}
	f.Add([]byte("\ufeff1,2: Outcome of version \xff (agent-0): Promises observed to be kept 1%, Promises repaired 1%, Promises not repaired 0%"), true, false)

	f.Fuzz(func(t *testing.T, data []byte, named, noop bool) {
		options := sample{noop: noop}.options()
		if named {
			options.Node = "h1"
		}
		for tool := suilv1.Tool_TOOL_SUIL + 1; suilv1.Tool_name[int32(tool)] != ""; tool++ {
			runs, err := importer.Parse(tool, data, options)
			if (err == nil) == (len(runs) == 0) || errors.Is(err, importer.ErrTool) || err != nil && strings.Contains(fault.Text(err), secret) {
				t.Fatalf("%v: got %d runs and the error %v", tool, len(runs), err)
			}
			if again, _ := importer.Parse(tool, data, options); !cmp.Equal(runs, again, cmp.Comparer(proto.Equal)) {
				t.Errorf("%v: read as %v, and then as %v", tool, runs, again)
			}
			for _, run := range runs {
				checkStorable(t, run)
			}
		}
	})
}

// checkStorable checks that a store would accept a run. If it refused one, the whole import would fail.
func checkStorable(t *testing.T, run importer.Run) {
	t.Helper()
	row := run.Row
	row.Id, row.AccountId, row.ResourceId, row.TriggeredBy = ledgerrow.NewID(), uuid.NewString(), uuid.NewString(), "user:ann"
	_, rowErr := proto.Marshal(row)
	_, reportErr := proto.Marshal(run.Report)
	if err := errors.Join(ledgerrow.Validate(row), rowErr, reportErr); err != nil {
		t.Errorf("%v in %v", err, run)
	}
	if row.GetNode() == "" || run.Report.GetNode() != row.GetNode() || run.Report.GetStatus() != row.GetStatus() {
		t.Errorf("the row and the report disagree: %v", run)
	}
}
