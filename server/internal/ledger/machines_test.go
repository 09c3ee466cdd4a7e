package ledger

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
)

func TestSilenceAndCoverage(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	ago := func(minutes time.Duration) *timestamppb.Timestamp {
		return timestamppb.New(now.Add(-minutes * time.Minute))
	}
	const suil, puppet = suilv1.Tool_TOOL_SUIL, suilv1.Tool_TOOL_PUPPET
	s, err := bolt.Open(filepath.Join(t.TempDir(), "store"), uuid.New())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	err = s.Update(t.Context(), func(tx store.Tx) error {
		err := tx.PutRevision(&storev1.Revision{Info: &suilv1.Revision{Id: "r", CreatedAt: ago(5)}})
		for _, summary := range []*storev1.Summary{
			{Node: "fine", Tool: suil, SucceededAt: ago(62), ReachedAt: ago(62), ModuleReachedAt: map[string]*timestamppb.Timestamp{"ssh": ago(90)}},
			{Node: "late", Tool: suil, SucceededAt: ago(119), ReachedAt: ago(119)},
			{Node: "failing", Tool: suil, SucceededAt: ago(121), ReachedAt: ago(1)},
			{Node: "never", Tool: suil, FirstAt: ago(121)},
			{Node: "moved", Tool: suil, SucceededAt: ago(999)},
			{Node: "moved", Tool: puppet, SucceededAt: ago(1), ReachedAt: ago(1)},
			{Node: "peer", Tool: puppet, Scheduled: true, SucceededAt: ago(61)},
			{Node: "retired", Tool: suil, Scheduled: true, SucceededAt: ago(999)},
		} {
			err = errors.Join(err, tx.PutSummary(summary))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	revision := directory{id: "r"}
	for _, name := range []string{"failing", "fine", "late", "moved", "never", "new"} {
		revision.nodes = append(revision.nodes, &site.Node{Name: name, Schedule: &site.Schedule{Interval: time.Hour}})
	}
	revision.nodes[1].Modules = []string{"ssh"}

	for want, q := range map[string]Question{
		"failing RAN, fine RAN, late MISSED, moved RAN, never MISSED, new MISSED, peer MISSED, retired UNSCHEDULED": {},
		"failing RAN, never MISSED, peer MISSED":    {Request: &suilv1.ListMachinesRequest{Stale: true}},
		"failing RAN, never MISSED, retired MISSED": {Request: &suilv1.ListMachinesRequest{Stale: true, Interval: durationpb.New(time.Hour)}},
		"never MISSED": {Request: &suilv1.ListMachinesRequest{Stale: true}, Page: store.Page[string]{After: "failing", Limit: 1}},
		"fine MISSED":  {Request: &suilv1.ListMachinesRequest{Module: "ssh"}},
	} {
		q.Now = now
		machines, err := store.Get(t.Context(), s, func(r store.Reader) ([]*suilv1.Machine, error) { return revision.machines(r, q) })
		var got []string
		for _, m := range machines {
			got = append(got, fmt.Sprint(m.GetName(), " ", strings.TrimPrefix(m.GetCoverage().String(), "COVERAGE_")))
		}
		if strings.Join(got, ", ") != want || err != nil {
			t.Errorf("%v:\n got %q, %v\nwant %s", q.Request, got, err, want)
		}
	}
}

func TestPagesHaveEachMachineOnce(t *testing.T) {
	s, err := bolt.Open(filepath.Join(t.TempDir(), "store"), uuid.New())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var revision directory
	var want []string
	random := rand.New(rand.NewPCG(1, 2))
	err = s.Update(t.Context(), func(tx store.Tx) (err error) {
		for i := range 4 * batchSize {
			name, inSite, tools := fmt.Sprintf("n%04d", i), random.IntN(2) == 0, random.IntN(3)
			if inSite {
				revision.nodes = append(revision.nodes, &site.Node{Name: name})
			}
			for tool := range tools {
				err = errors.Join(err, tx.PutSummary(&storev1.Summary{Node: name, Tool: suilv1.Tool(tool + 1)}))
			}
			if inSite || tools > 0 {
				want = append(want, fmt.Sprint(name, inSite, tools))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, limit := range []int{0, 100, batchSize, batchSize + 1} {
		var got []string
		for q := (Question{Page: store.Page[string]{Limit: limit}}); ; {
			page, err := store.Get(t.Context(), s, func(r store.Reader) ([]*suilv1.Machine, error) { return revision.machines(r, q) })
			if err != nil {
				t.Fatal(err)
			}
			if len(page) == 0 {
				break
			}
			for _, m := range page {
				got, q.Page.After = append(got, fmt.Sprint(m.GetName(), m.GetInSite(), len(m.GetTools()))), m.GetName()
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("pages of %d give %d machines, which are not the %d that there are", limit, len(got), len(want))
		}
	}
}

func TestAResourceGoesBySeveralNames(t *testing.T) {
	id := &suilv1.ResourceId{Kind: "line", Name: "db[1]"}
	for pattern, want := range map[string]bool{
		"line[db[1]]": true, "Line[*]": true, "db[1]": true, "/etc/hosts": true, "/*/h*s": true, "*": true,
		"file[*]": false, "/etc/host": false, "/etc/hosts*s": false, "db1": false,
	} {
		if got := namesResource(pattern, id, "/etc/hosts"); got != want {
			t.Errorf("%s: %t", pattern, got)
		}
	}
}

func TestFacts(t *testing.T) {
	facts := &suilv1.Facts{Cpus: 2, Os: &suilv1.OperatingSystem{Distro: "debian"}, Mounts: []*suilv1.Mount{{Type: "ext4"}, {Type: "nfs4"}}}
	for test, want := range map[string]string{
		"os.distro=Debian": "true", "facts.cpus=2": "true", "mounts.type=nfs*": "true", "cpus=20": "false", "network.ipv4=10.*": "false",
		"os=debian": "error", "os.name=debian": "error", "cpus.count=2": "error",
	} {
		path, value, _ := strings.Cut(test, "=")
		got := "error"
		if tests, err := parseFactTests(map[string]string{path: value}); err == nil {
			got = fmt.Sprint(tests[0].holds(facts))
		}
		if got != want {
			t.Errorf("%s: %s", test, got)
		}
	}
}
