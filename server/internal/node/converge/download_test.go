package converge_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"suil.dev/suil/server/internal/resource/kind"
)

// serve puts content on a web server, and counts the requests for it.
func serve(t *testing.T, content []byte) (kind.Origin, *atomic.Int32) {
	t.Helper()
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write(content)
	}))
	t.Cleanup(server.Close)
	return kind.Origin{URL: server.URL + "/f?token=hunter2", SHA256: fmt.Sprintf("%x", sha256.Sum256(content))}, requests
}

func TestADownloadIsFetchedOnceAndOnlyToApply(t *testing.T) {
	n := newNode(t)
	content := strings.Repeat("x", 1<<20)
	origin, requests := serve(t, []byte(content))
	n.add("download", "a", &kind.Download{Path: n.path("a"), Origin: origin})
	n.add("download", "b", &kind.Download{Path: n.path("b"), Origin: origin})
	n.plan().want("would_change would_change")
	afterPlan := requests.Load()
	n.apply().sent(2)
	n.wantFile("b", content)
	if afterPlan != 0 || requests.Load() != 1 {
		t.Errorf("%d requests for the plan, %d in all", afterPlan, requests.Load())
	}
}

func TestADownloadWithTheWrongHashNeverReachesTheNode(t *testing.T) {
	n := newNode(t)
	origin, _ := serve(t, []byte("tampered"))
	origin.SHA256 = strings.Repeat("0", 64)
	n.add("download", "f", &kind.Download{Path: n.path("f"), Origin: origin})
	n.wantHidden(n.apply().fails("apply", "the content's sha256 is"), "hunter2")
	n.wantFile("f", absent)
}

func TestAnArchiveThatBringsKeysIsGuarded(t *testing.T) {
	n := newNode(t)
	pack := exec.Command("sh", "-c", "mkdir .ssh && echo other >.ssh/authorized_keys && tar c .ssh")
	pack.Dir = t.TempDir()
	archive, err := pack.Output()
	if err != nil {
		t.Fatal(err)
	}
	origin, _ := serve(t, archive)
	n.write("home/.ssh/authorized_keys", "ours")
	n.add("archive", "home", &kind.Archive{Path: n.path("home"), Origin: origin})
	n.login.Confirm = func(context.Context) error {
		if n.read("home/.ssh/authorized_keys") != "ours" {
			return errors.New("permission denied")
		}
		return nil
	}
	n.apply().want("reverted")
	n.wantFile("home/.ssh/authorized_keys", "ours")
}

func TestAnArchiveIsUnpackedAndRepairedMemberByMember(t *testing.T) {
	n := newNode(t)
	pack := exec.Command("sh", "-c", "mkdir -p v1/bin && echo run >v1/bin/app && chmod 4755 v1/bin/app && ln v1/bin/app v1/copy && ln -s bin v1/link && tar cz v1")
	pack.Dir = t.TempDir()
	archive, err := pack.Output()
	if err != nil {
		t.Fatal(err)
	}
	origin, _ := serve(t, archive)
	n.add("archive", "app", &kind.Archive{Path: n.path("app"), Origin: origin, Strip: 1})
	n.apply().sent(5)
	n.wantFile("app/link/app", "run\n")
	if info, err := os.Stat(n.path("app/bin/app")); err != nil || info.Mode() != 0o755 {
		t.Errorf("the program is %v, %v", info, err)
	}

	n.write("app/copy", "edited")
	n.write("app/extra", "mine")
	n.apply().sent(1)
	n.wantFile("app/copy", "run\n")
	n.wantFile("app/extra", "mine")
}
