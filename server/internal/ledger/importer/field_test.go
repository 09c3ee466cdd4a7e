package importer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"suil.dev/suil/server/internal/ledger/importer"
)

func TestCFEnginesUpdateRunsMakeNoRows(t *testing.T) {
	s := sample{file: "cfengine.log", node: "cf1"}
	line := func(at int, version string) string {
		return fmt.Sprintf("%d,%[1]d: Outcome of version %s (agent-0): Promises observed - Total promise compliance: 90%% kept, 10%% repaired, 0%% not kept\n", at, version)
	}
	update := line(1700000000, "update.cf 3.24.1")
	runs := s.parse(t, []byte(update+line(1700000001, "CFEngine Promises.cf 3.24.1")+update))
	if len(runs) != 1 || runs[0].Row.GetConfigRevision() != "CFEngine Promises.cf 3.24.1" {
		t.Errorf("got %q", summary(runs))
	}
	if runs := s.parse(t, []byte(update)); len(runs) != 0 {
		t.Errorf("from updates alone, got %q", summary(runs))
	}
}

func TestEachTimeAMinionFailsTheSameWayIsARun(t *testing.T) {
	s := sample{file: "salt.json"}
	for _, ret := range []string{`"Minion did not return. [No response]"`, `["No matching sls found"]`} {
		key := func(later time.Duration) string {
			options := s.options()
			options.WrittenAt = options.WrittenAt.Add(later)
			runs, err := importer.Parse(s.tool(), []byte(`{"web1": `+ret+`}`), options)
			if err != nil {
				t.Fatal(err)
			}
			return runs[0].Key
		}
		if first, again, later := key(0), key(0), key(time.Hour); first != again || first == later {
			t.Errorf("%s: the keys are %s, %s and an hour later %s", ret, first, again, later)
		}
	}
}

func TestAMinionWithoutStatesFailsAlone(t *testing.T) {
	s := sample{file: "salt.json"}
	for _, ret := range []string{`"The minion function caused an exception: ..."`, `"'state.apply' is not available."`, "false"} {
		got := summary(s.parse(t, []byte(`{"a": `+ret+`, "b": {"file_|-motd_|-/etc/motd_|-managed": {"result": true}}}`)))
		if want := []string{"a push failed", "b push unchanged 0+0/1"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", ret, got)
		}
	}
	if runs, err := importer.Parse(s.tool(), []byte(`{"name": "a package", "private": false}`), s.options()); err == nil {
		t.Errorf("some other JSON became %q", summary(runs))
	}
}

func TestTextAroundAnsiblesRunsIsPassedOver(t *testing.T) {
	s := sample{file: "ansible-changed.json"}
	run, prose := string(s.read(t)), "\nPlaybook run took 4 seconds, for \"site\n"
	if runs := s.parse(t, []byte("[WARNING]: old"+prose+run+prose+run+prose)); len(runs) != 2 {
		t.Errorf("got %q", summary(runs))
	}
	if runs, err := importer.Parse(s.tool(), []byte(run+prose+run[:len(run)/2]+prose), s.options()); err == nil {
		t.Errorf("with the second cut short, got %q", summary(runs))
	}
}

func TestADSCServersAnswerIsReadWithoutItsUnfinishedJobs(t *testing.T) {
	s := sample{file: "dsc.json"}
	reports := strings.Trim(strings.TrimSpace(string(s.read(t))), "[]")
	wrapped := `{"odata.metadata": "x", "value": [{"JobId": "1", "Status": "", "StartDate": "", "StatusData": []},` + reports + "]}"
	if got, want := summary(s.parse(t, []byte(wrapped))), summary(s.parse(t, s.read(t))); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARunOfAnsibleIsNotTakenForARealOneUnasked(t *testing.T) {
	s := sample{file: "ansible-noop.json"}
	for want, options := range map[string]importer.Options{"whether the run was a dry run": {}, "both dry and real": {Noop: true, Real: true}} {
		if _, err := importer.Parse(s.tool(), s.read(t), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
}
