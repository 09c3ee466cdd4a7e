package revision_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
)

// server is a store and a site folder, on a fake clock.
type server struct {
	*testing.T
	store store.Store
	dir   string
}

func onServer(t *testing.T, test func(server)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := server{T: t, dir: t.TempDir()}
		var err error
		s.store, err = bolt.Open(filepath.Join(t.TempDir(), "store.db"), uuid.New())
		s.check(err)
		defer s.store.Close()
		test(s)
	})
}

func (s server) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// library returns a Library with an empty cache, as after a restart.
func (s server) library(options revision.Options) *revision.Library {
	options.Store, options.Log = s.store, slog.New(slog.NewTextHandler(s.Output(), nil))
	l := revision.NewLibrary(options)
	s.Cleanup(l.Close)
	return l
}

func (s server) folder() *revision.Folder { return revision.NewFolder(s.dir, "", "") }

// siteOf returns a site whose one node has a label, which is an error if it has a bracket.
func siteOf(label string) map[string]string {
	return map[string]string{"data/common.yaml": "", "data/nodes/n1.yaml": "labels: {version: " + label + "}\n"}
}

func (s server) write(label string) {
	s.Helper()
	for name, content := range siteOf(label) {
		s.check(os.MkdirAll(filepath.Dir(filepath.Join(s.dir, name)), 0o755))
		s.check(os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o644))
	}
}

func (s server) push(l *revision.Library, files map[string]string, draft bool) (id string, _ error) {
	s.Helper()
	snap, err := snapshot.FromMap(files)
	s.check(err)
	_, err = l.Push(s.Context(), snap, &suilv1.PushHeader{Draft: draft}, "user:ann")
	return snap.ID(), err
}

// want checks the label in the named revision, and returns the revision.
func (s server) want(l *revision.Library, name, label string) *revision.Revision {
	s.Helper()
	rev, err := l.Open(s.Context(), name)
	s.check(err)
	loaded, err := rev.Site()
	s.check(err)
	if got := loaded.Nodes()[0].Labels["version"]; got != label {
		s.Errorf("revision %q has the label %s, want %s", name, got, label)
	}
	return rev
}

func isProblem(err error) bool {
	_, ok := errors.AsType[*problem.Error](err)
	return ok
}

func TestOnlyASoundPushBecomesCurrent(t *testing.T) {
	onServer(t, func(s server) {
		l := s.library(revision.Options{})
		if _, err := l.Open(s.Context(), ""); !errors.Is(err, revision.ErrNoCurrent) {
			s.Errorf("before any push, got %v", err)
		}
		_, err := s.push(l, siteOf("a"), false)
		s.check(err)
		if _, err := s.push(l, siteOf("["), false); !isProblem(err) {
			s.Errorf("a site with an error got %v", err)
		}
		draft, err := s.push(l, siteOf("b"), true)
		s.check(err)

		restarted := s.library(revision.Options{})
		s.want(restarted, "", "a")
		s.want(restarted, draft[:8], "b")
		if _, err := restarted.Open(s.Context(), "xyz"); fault.CodeOf(err) != fault.NotFound {
			s.Errorf("an unknown revision got %v", err)
		}
	})
}

func TestAPushedSiteMayNotRunOnTheServerItself(t *testing.T) {
	onServer(t, func(s server) {
		_, err := s.push(s.library(revision.Options{}), map[string]string{
			"data/common.yaml": "", "data/nodes/n1.yaml": "deployment: {transport: local}\n",
		}, false)
		if err == nil || !strings.Contains(err.Error(), "may not use transport: local") {
			s.Errorf("got %v", err)
		}
	})
}

func TestAFolderWithErrorsLeavesTheLastRevisionCurrent(t *testing.T) {
	onServer(t, func(s server) {
		l := s.library(revision.Options{Folder: s.folder()})
		s.write("[")
		if _, err := l.Open(s.Context(), ""); !isProblem(err) {
			s.Errorf("with no earlier revision, got %v", err)
		}
		s.write("aa")
		s.want(l, "", "aa")
		s.write("[[[")
		if rev := s.want(l, "", "aa"); rev.Warning == nil || !strings.Contains(fault.Text(rev.Warning), "n1.yaml") {
			s.Errorf("the warning is %v", rev.Warning)
		}
		s.write("bbbb")
		if rev := s.want(l, "", "bbbb"); rev.Warning != nil || rev.Confined {
			s.Errorf("the fixed folder has the warning %v, and confined is %t", rev.Warning, rev.Confined)
		}
	})
}

func TestAPushStaysCurrentUntilTheFolderChanges(t *testing.T) {
	onServer(t, func(s server) {
		s.write("a")
		l := s.library(revision.Options{Folder: s.folder()})
		ctx, stop := context.WithCancel(s.Context())
		var following sync.WaitGroup
		following.Go(func() { l.Follow(ctx) })
		defer following.Wait()
		defer stop()
		// This one has no folder, so it shows what polling alone has made current.
		other := s.library(revision.Options{})

		time.Sleep(time.Minute)
		s.want(other, "", "a")
		_, err := s.push(l, siteOf("pushed"), false)
		s.check(err)
		time.Sleep(time.Minute)
		s.want(s.library(revision.Options{Folder: s.folder()}), "", "pushed")
		s.write("bb")
		time.Sleep(time.Minute)
		s.want(other, "", "bb")
	})
}

func TestALiveFolderIsStoredOnlyWhenSaved(t *testing.T) {
	onServer(t, func(s server) {
		s.write("a")
		l := s.library(revision.Options{Folder: s.folder(), Live: true})
		rev := s.want(l, "", "a")
		if stored, err := l.List(s.Context(), store.Page[string]{Limit: 10}); len(stored) != 0 || err != nil {
			s.Errorf("reading the site stored %v, %v", stored, err)
		}
		s.check(l.Save(s.Context(), rev, "user:ann", func(store.Tx) error { return nil }))
		s.check(os.RemoveAll(filepath.Join(s.dir, "data")))
		s.want(s.library(revision.Options{}), rev.ID, "a")
	})
}

func TestAParsedSiteIsSharedUntilItIsIdle(t *testing.T) {
	onServer(t, func(s server) {
		l := s.library(revision.Options{})
		_, err := s.push(l, siteOf("a"), false)
		s.check(err)
		first, _ := s.want(l, "", "a").Site()
		for range 3 {
			time.Sleep(time.Minute)
			if again, _ := s.want(l, "", "a").Site(); again != first {
				s.Error("a site in use was parsed again")
			}
		}
		time.Sleep(5 * time.Minute)
		if again, _ := s.want(l, "", "a").Site(); again == first {
			s.Error("an idle site was kept")
		}
	})
}
