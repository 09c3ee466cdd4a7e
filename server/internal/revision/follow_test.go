package revision_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/store"
)

func TestAFolderBecomesCurrentOnlyOnceItHasStoppedChanging(t *testing.T) {
	onServer(t, func(s server) {
		l := s.library(revision.Options{Folder: s.folder()})
		s.write("a")
		s.want(l, "", "a")
		var writer sync.WaitGroup
		writer.Go(func() {
			for i := range 20 {
				s.write(fmt.Sprint("half", i))
				time.Sleep(1300 * time.Millisecond)
			}
			s.write("whole")
		})
		synctest.Wait()
		for range 5 {
			if rev := s.want(l, "", "a"); !strings.Contains(fmt.Sprint(rev.Warning), "still changing") {
				s.Errorf("the warning is %v", rev.Warning)
			}
		}
		writer.Wait()
		s.want(l, "", "whole")
		if stored, err := l.List(s.Context(), store.Page[string]{Limit: 10}); len(stored) != 2 {
			s.Errorf("the revisions are %v, %v", stored, err)
		}
	})
}

func TestAFolderIsNotTakenWhileAGitCommandIsUnfinished(t *testing.T) {
	onServer(t, func(s server) {
		l := s.library(revision.Options{Folder: s.folder()})
		s.write("a")
		s.want(l, "", "a")
		lock := filepath.Join(s.dir, ".git", "index.lock")
		s.check(errors.Join(os.Mkdir(filepath.Dir(lock), 0o755), os.WriteFile(lock, nil, 0o644)))
		s.write("bb")
		for range 2 {
			if rev := s.want(l, "", "a"); !strings.Contains(fmt.Sprint(rev.Warning), "index.lock") {
				s.Errorf("the warning is %v", rev.Warning)
			}
			time.Sleep(time.Minute)
		}
		s.check(os.Remove(lock))
		s.want(l, "", "bb")
	})
}

// unsteadyStore has slow updates, or chunks that cannot be read, on demand.
type unsteadyStore struct {
	store.Store
	slow, unreadable atomic.Bool
}

func (s *unsteadyStore) Update(ctx context.Context, change func(store.Tx) error) error {
	if s.slow.Load() {
		time.Sleep(time.Hour)
	}
	return s.Store.Update(ctx, change)
}

func (s *unsteadyStore) View(ctx context.Context, read func(store.Reader) error) error {
	return s.Store.View(ctx, func(r store.Reader) error {
		if s.unreadable.Load() {
			r = noChunks{r}
		}
		return read(r)
	})
}

type noChunks struct{ store.Reader }

func (noChunks) Chunk(string, int) ([]byte, error) { return nil, errors.New("connection reset") }

func TestOnlyARunWaitsForASlowCheckOfTheFolder(t *testing.T) {
	onServer(t, func(s server) {
		unsteady := &unsteadyStore{Store: s.store}
		s.store = unsteady
		l := s.library(revision.Options{Folder: s.folder()})
		s.write("a")
		old := s.want(l, "", "a")
		unsteady.slow.Store(true)
		s.write("bb")
		if rev := s.want(l, "", "a"); rev.Warning == nil {
			s.Error("the reader got no warning")
		}
		if rev, err := l.OpenForRun(s.Context(), ""); err != nil || rev.ID == old.ID {
			s.Errorf("a run got %v, %v", rev, err)
		}
	})
}

func TestAFailedReadIsNotRemembered(t *testing.T) {
	onServer(t, func(s server) {
		unsteady := &unsteadyStore{Store: s.store}
		s.store = unsteady
		_, err := s.push(s.library(revision.Options{}), map[string]string{
			"data/common.yaml": "", "data/nodes/n1.yaml": "modules: [m]\n",
			"modules/m/module.yaml":    "description: A test.\n",
			"modules/m/main.star":      "def resources(config, node):\n    file('/x', content = template('x.j2'))\n",
			"modules/m/templates/x.j2": "x\n",
		}, false)
		s.check(err)
		l := s.library(revision.Options{})
		var compiler *compile.Compiler
		load := func() error {
			rev, err := l.Open(s.Context(), "")
			if err == nil {
				compiler, err = rev.Compiler()
			}
			return err
		}
		build := func() error {
			_, err := compiler.Compile(s.Context(), compile.Target{Node: "n1", Facts: &suilv1.Facts{Os: &suilv1.OperatingSystem{}}})
			return err
		}
		for _, step := range []func() error{load, build} {
			unsteady.unreadable.Store(true)
			if step() == nil {
				s.Error("a failed read went unnoticed")
			}
			unsteady.unreadable.Store(false)
			s.check(step())
		}
	})
}
