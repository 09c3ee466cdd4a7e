package converge_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"suil.dev/suil/server/internal/resource/kind"
)

// www declares a tree of some files, which purges the folder of that name.
func (n *node) www(files map[string]string) {
	n.t.Helper()
	var source []kind.FolderFile
	for name, text := range files {
		open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
		blob := &kind.Blob{SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(text))), Size: int64(len(text)), Open: open}
		source = append(source, kind.FolderFile{Path: name, Content: blob})
	}
	folder, err := kind.FolderBlob(source)
	if err != nil {
		n.t.Fatal(err)
	}
	n.add("tree", n.path("www"), &kind.Tree{Path: n.path("www"), Source: folder.Folder, Purge: true})
}

func TestTenThousandUnchangedFilesTakeOneExchange(t *testing.T) {
	n := newNode(t)
	files := make(map[string]string)
	for i := range 10_000 {
		name := fmt.Sprintf("d%d/f%d", i%100, i)
		files[name] = name
		n.write("www/"+name, name)
	}
	n.www(files)
	n.apply().want("unchanged").sent(0)
	if n.calls != 1 {
		t.Errorf("the apply took %d exchanges", n.calls)
	}
}

func TestThePlanAndTheRecordOfATreeStaySmall(t *testing.T) {
	n := newNode(t)
	for release := range 3 {
		files := make(map[string]string)
		for i := range 60 {
			files[fmt.Sprintf("%d-%d.js", release, i)] = "text"
		}
		n.reset()
		n.www(files)
		changes := n.apply().want("changed").GetResources()[0].GetChanges()
		if last := changes[len(changes)-1]; release > 0 && (len(changes) != 2*51 || last.GetBefore() != "10 more") {
			t.Errorf("%d changes, and the last is %v", len(changes), last)
		}
	}
	if traces := n.memory.Resources[0].GetTraces(); len(traces) != 1+60 {
		t.Errorf("the record has %d traces", len(traces))
	}
	n.emptied()
	n.job.Approved = n.plan().Report
	if changes := n.apply().want("changed").GetResources()[0].GetChanges(); len(changes) > 52 || len(n.tree()) != 1 {
		t.Errorf("a prune with %d changes left %v", len(changes), n.tree())
	}
}

func TestAPurgeLeavesWhatNoSourceCanHave(t *testing.T) {
	n := newNode(t)
	n.write("www/.env", "the node's own")
	n.write("www/.git/HEAD", "main")
	n.write("www/stray", "")
	n.www(map[string]string{"index": "new"})
	n.apply().want("changed")
	if _, stray := n.tree()["www/stray"]; stray || n.read("www/.env") != "the node's own" || n.read("www/.git/HEAD") != "main" {
		t.Errorf("the node has %v", n.tree())
	}
}

func TestATreeShowsNeitherTextNorHashOfAPrivateFile(t *testing.T) {
	n := newNode(t)
	n.write("www/key", "hunter2")
	if err := os.Chmod(n.path("www/key"), 0o600); err != nil {
		t.Fatal(err)
	}
	n.www(map[string]string{"key": "new"})
	plan := n.plan().want("would_change")
	n.wantHidden(plan, "hunter2")
	n.wantHidden(plan, fmt.Sprintf("%.8x", sha256.Sum256([]byte("hunter2"))))
}

func TestADeepDirectoryReachesWhatLaterResourcesMake(t *testing.T) {
	n := newNode(t)
	n.add("directory", n.path("app"), &kind.Directory{Path: n.path("app"), Mode: kind.Exactly(0o750), Deep: true})
	n.file("app/conf/f", "text")
	n.command("app/built", "touch app/built && chmod 777 app/built")
	n.job.Approved = n.plan().Report
	n.apply().want("changed changed changed")
	for name, want := range map[string]os.FileMode{"app/conf": 0o750, "app/conf/f": 0o640, "app/built": 0o750} {
		if info, err := os.Stat(n.path(name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s is %v, %v", name, info.Mode(), err)
		}
	}
	n.job.Approved = nil
	n.apply().sent(0)
}
