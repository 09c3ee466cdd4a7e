// Package upgrade_test checks that today's programs open, whole, the stores that
// each release wrote. testdata/README.md says what those hold, and how they are made.
package upgrade_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/internal/testkit/testpg"
)

func TestReleasedStoresOpenWhole(t *testing.T) {
	programs := must(testbin.Build(testbin.SuilExecutor, testbin.Suilctl, testbin.Suild))(t)
	for _, release := range releases(t) {
		name := filepath.Base(release)
		t.Run(name+"/bolt migrated to postgres", func(t *testing.T) {
			pg, n := testpg.Start(t), startNodes(t)
			s := loadBolt(t, programs, release).inPlace(n)
			s.database = pg.Database(t)
			mustRun(t, s.suild("migrate"))
			checkWhole(s, n, readRecording(t, filepath.Join(release, boltAnswers)))
		})
		if release == firstRelease { // The tests that kill a migration end with the same check of its two stores.
			continue
		}
		t.Run(name+"/bolt", func(t *testing.T) {
			n := startNodes(t)
			checkWhole(loadBolt(t, programs, release).inPlace(n), n, readRecording(t, filepath.Join(release, boltAnswers)))
		})
		t.Run(name+"/postgres", func(t *testing.T) {
			pg, n := testpg.Start(t), startNodes(t)
			checkWhole(loadPostgres(t, programs, release, pg).inPlace(n), n, readRecording(t, filepath.Join(release, postgresAnswers)))
		})
	}
}

// Without the edits of inPlace, what a store knows of its origin and of web1 must stop the schedule.
func TestAReleasedStoreRepairsOnlyFromItsPlaceAndOnItsMachines(t *testing.T) {
	programs := must(testbin.Build(testbin.SuilExecutor, testbin.Suilctl, testbin.Suild))(t)
	for _, release := range releases(t) {
		if release == firstRelease { // Format 1 knew neither.
			continue
		}
		for want, prepare := range map[string]func(*server, *nodes){
			"restored":      (*server).replaceIdentities,
			"other_machine": func(s *server, _ *nodes) { s.forgetOrigin() },
		} {
			t.Run(filepath.Base(release)+"/"+want, func(t *testing.T) {
				n, s := startNodes(t), loadBolt(t, programs, release)
				prepare(s, n)
				n.trust(t, "web1", "db1")
				n.open()
				s.start()
				stoppedAt := readRecording(t, filepath.Join(release, boltAnswers)).StoppedAt
				await(t, "the schedule has been to web1", func() bool {
					return slices.ContainsFunc(s.scheduledSince(stoppedAt, "web1"), func(r row) bool { return r.Status != "" })
				})
				wantText(s, "the status", s.try("status", "--json").stdout, `"`+want+`"`)
				if got := contentOf("web1", "motd"); got != "" {
					t.Errorf("the schedule gave web1 the motd %q", got)
				}
			})
		}
	}
}

// releases returns the folder of each release's fixtures.
func releases(t *testing.T) (folders []string) {
	t.Helper()
	for _, store := range must(filepath.Glob(filepath.Join("testdata", "*", boltFile)))(t) {
		folders = append(folders, filepath.Dir(store))
	}
	if len(folders) == 0 {
		t.Fatal("testdata has no release")
	}
	return folders
}

func checkWhole(s *server, n *nodes, released recording) {
	if time.Now().Before(released.StoppedAt) {
		s.Fatalf("this machine's clock is before %s, when the store was made", released.StoppedAt)
	}
	n.trust(s.T, "web1", "web2", "db1")
	s.start()
	checkAnswers(s, released)

	n.open()
	checkHold(s, released)
	checkPause(s, released)
	checkMemory(s)
	checkAcceptedHostKey(s)
	checkIdempotencyKey(s, released)
}

func checkAnswers(s *server, released recording) {
	for _, want := range released.Answers {
		got := s.ask(want.question, released.StoppedAt)
		if strings.Join(want.Suilctl, " ") == "token list" && strings.Contains(released.Version, filepath.Base(firstRelease)) {
			got.Printed = withoutOldAdmin(got.Printed)
		}
		found := differences("", want.Printed, got.Printed)
		if slices.Index(want.Suilctl, "catalog") == 0 { // It compiles anew, and the release's digests had no key.
			found = slices.DeleteFunc(found, onlyAnotherDigest.MatchString)
		}
		switch {
		case got.Status != want.Status:
			s.Errorf("%s exits with %d, and did with %d: %v", want.question, got.Status, want.Status, got.Printed)
		case want.saysExpired() && got.saysExpired(): // An error may be reworded.
		case len(found) > 0:
			s.Errorf("%s has changed:\n%s", want.question, strings.Join(found[:min(len(found), 10)], "\n"))
		}
	}
}

var onlyAnotherDigest = regexp.MustCompile(`is "sha256:\w+", and was "sha256:\w+"$`)

// withoutOldAdmin drops the revoked admin from a list of tokens. The first release overwrote
// that record when it made the next admin, and today it is kept.
func withoutOldAdmin(printed []any) []any {
	for i, value := range printed {
		if tokens, ok := value.([]any); ok {
			printed[i] = slices.DeleteFunc(tokens, func(token any) bool {
				record, _ := token.(map[string]any)
				return record["name"] == "admin" && record["revoked_at"] != nil
			})
		}
	}
	return printed
}

// checkHold sees the schedule keep its appointment with web1, and apply version 1 though 3 is current.
func checkHold(s *server, released recording) {
	s.awaitScheduled(released.StoppedAt, "web1", 1, "changed")
	if got, want := contentOf("web1", "motd"), "version 1, with db1=fixture\n"; got != want {
		s.Errorf("the schedule gave web1 the motd %q, want %q", got, want)
	}
}

// checkPause sees that neither the schedule nor an operator changes db1.
func checkPause(s *server, released recording) {
	s.awaitScheduled(released.StoppedAt, "db1", 1, "noop")
	wantText(s, "an apply to db1", s.try("apply", "db1", "--yes").stdout, "restoring a backup")
	if files := must(os.ReadDir(onNode("db1", "")))(s.T); len(files) > 0 {
		s.Errorf("db1 is paused, and got %v", files)
	}
}

// checkMemory sees what the server remembers of web2: a restart that it owes, a
// path that was sensitive, and a file that it managed.
func checkMemory(s *server) {
	write(s.T, onNode("web2", "app.conf"), "workers = 2\n") // It matches, so nothing calls for a restart anew.
	write(s.T, onNode("web2", "private"), "not for a diff\n")
	write(s.T, onNode("web2", "legacy"), "left behind\n")
	write(s.T, onNode("web2", "motd"), "fit for a diff\n")
	for _, name := range []string{"private", "motd", ".", ".."} { // Otherwise both files are withheld for being private.
		check(s.T, os.Chmod(onNode("web2", name), 0o755))
	}
	plan := s.suilctl(0, "plan", "web2", "--json")
	wantText(s, "the plan of web2", plan, `"owed_refresh"`, onNode("web2", "legacy"), "fit for a diff")
	if strings.Contains(plan, "not for a diff") {
		s.Errorf("the plan of web2 shows a file that was sensitive:\n%s", plan)
	}
	for _, apply := range []string{"first", "second"} {
		s.suilctl(0, "apply", "web2", "--yes")
		if got := contentOf("web2", "restarts"); got != "restarted\n" {
			s.Errorf("after the %s apply web2 has the restarts %q, want one", apply, got)
		}
	}
}

// checkAcceptedHostKey sees cache1 refused. With no key on record, its new one would be accepted.
func checkAcceptedHostKey(s *server) {
	wantText(s, "the plan of cache1", s.suilctl(1, "plan", "cache1", "--json"), "the key accepted on first contact")
}

// checkIdempotencyKey sees that the key stays with the revoked admin, and does not pass to the new one.
func checkIdempotencyKey(s *server, released recording) {
	if got := s.suilctl(1, append([]string{"--json"}, keyedApply...)...); strings.Contains(got, released.KeyedRun) {
		s.Errorf("another token's apply followed the run %s", released.KeyedRun)
	}
}

func wantText(s *server, what, got string, texts ...string) {
	s.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			s.Errorf("%s lacks %q:\n%s", what, text, got)
		}
	}
}
