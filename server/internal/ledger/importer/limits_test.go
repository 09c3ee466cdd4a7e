package importer_test

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/importer"
)

func TestAFloodOfEmptyValuesIsRefusedBeforeItIsDecoded(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out tests with very large inputs")
	}
	flood := "[" + strings.Repeat("{},", 2_000_000) + "{}]"
	for _, c := range []struct {
		tool suilv1.Tool
		text string
	}{
		{suilv1.Tool_TOOL_CHEF, flood},
		{suilv1.Tool_TOOL_CHEF, `{"all_resources": ` + strings.ReplaceAll(flood, "{}", "null") + "}"},
		{suilv1.Tool_TOOL_SALT, flood},
		{suilv1.Tool_TOOL_ANSIBLE, `{"plays": ` + flood + "}"},
		{suilv1.Tool_TOOL_DSC, `{"StatusData": "{\"ResourcesInDesiredState\": ` + flood + `}"}`},
		{suilv1.Tool_TOOL_PUPPET, flood},
		{suilv1.Tool_TOOL_PUPPET, "logs: " + flood},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := importer.Parse(c.tool, []byte(c.text), importer.Options{})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; fault.CodeOf(err) != fault.TooLarge || used > uint64(20*len(c.text)) {
			t.Errorf("%v, %.20s: got %v after allocating %d MiB", c.tool, c.text, err, used>>20)
		}
	}
}

func TestALargePuppetReportKeepsEveryResource(t *testing.T) {
	const added = 20_000
	var logs, resources strings.Builder
	for i := range added {
		fmt.Fprintf(&logs, "- level: notice\n  message: 'line\n\n'\n")
		fmt.Fprintf(&resources, "  File[/%d]:\n    title: /%d\n    resource_type: *type\n    tags:\n    - file\n", i, i)
	}
	s := sample{file: "puppet-changed.yaml"}
	large := strings.NewReplacer(
		"\nlogs:\n", "\ntype: &type File\nlogs:\n"+logs.String(),
		"\nresource_statuses:\n", "\nresource_statuses:\n"+resources.String(),
	).Replace(string(s.read(t)))
	small, got := s.parse(t, s.read(t)), s.parse(t, []byte(large))
	if n := len(got[0].Report.GetResources()) - len(small[0].Report.GetResources()); n != added || summary(got)[0] != summary(small)[0] {
		t.Errorf("got %d more resources and %q, want %d and %q", n, summary(got), added, summary(small))
	}
}

func TestALargeImportDelaysOnlyOtherLargeOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := importer.NewMemory()
		greedy := memory.Share()
		if err := greedy.Receive(t.Context(), 300<<20); err != nil {
			t.Fatal(err)
		}
		line := sample{file: "cfengine.log"}.read(t)
		importLines := func(n int, done *atomic.Bool) {
			share, data := memory.Share(), bytes.Repeat(line, n)
			defer share.Release()
			err := share.Receive(t.Context(), len(data))
			runs, parseErr := share.Parse(t.Context(), suilv1.Tool_TOOL_CFENGINE, data, importer.Options{Node: "web1"})
			if err != nil || parseErr != nil || len(runs) < n {
				t.Errorf("got %d runs, %v and %v", len(runs), err, parseErr)
			}
			done.Store(true)
		}
		var small, large atomic.Bool
		go importLines(1, &small)
		go importLines(20_000/bytes.Count(line, []byte("\n")), &large) // Its file is small, and its runs are not.
		if synctest.Wait(); !small.Load() || large.Load() {
			t.Errorf("beside the greedy one: small done %t, large done %t", small.Load(), large.Load())
		}
		greedy.Release()
		if synctest.Wait(); !large.Load() {
			t.Error("the large one still waits")
		}
	})
}

func TestAPuppetRunThatChangedSomethingIsNoDryRun(t *testing.T) {
	for _, file := range []string{"puppet-changed.yaml", "puppet-failed.yaml"} {
		plain, told := sample{file: file}, sample{file: file, noop: true}
		want := summary(plain.parse(t, plain.read(t)))[0]
		claimed := bytes.Replace(plain.read(t), []byte("\nnoop: false"), []byte("\nnoop: true"), 1)
		if got := summary(told.parse(t, claimed))[0]; got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}
