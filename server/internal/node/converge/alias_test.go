package converge_test

import (
	"os"
	"testing"

	"suil.dev/suil/server/internal/resource/kind"
)

func (n *node) link(name, target string) {
	n.t.Helper()
	if err := os.Symlink(target, n.path(name)); err != nil {
		n.t.Fatal(err)
	}
}

func (n *node) purge(name string) {
	n.add("directory", n.path(name), &kind.Directory{Path: n.path(name), Purge: true})
}

func TestAPurgeKeepsWhatIsManagedThroughALink(t *testing.T) {
	for name, declare := range map[string]func(*node){
		"in a parent": func(n *node) {
			n.link("current", "v1")
			n.file("current/conf", "keep")
		},
		"that passes through the directory": func(n *node) {
			n.link("v1/hop", ".")
			n.link("current", "v1/hop")
			n.file("current/conf", "keep")
		},
		"that is followed": func(n *node) {
			n.link("conf", "v1/conf")
			n.add("file", n.path("conf"), &kind.File{Path: n.path("conf"), Writing: kind.Writing{Follow: new(true)}})
		},
		"that the run makes": func(n *node) {
			n.add("symlink", n.path("current"), &kind.Symlink{Path: n.path("current"), Target: "v1"})
			n.file("current/conf", "keep")
		},
		"that a command makes": func(n *node) {
			n.command("current", "ln -s v1 current")
			n.file("current/conf", "keep")
		},
		"by a module that is left out": func(n *node) {
			n.link("current", "v1")
			n.file("current/conf", "keep")
			n.catalog.Resources, n.catalog.Omitted = nil, n.catalog.Resources
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			n.write("v1/conf", "keep")
			n.write("v1/stray", "x")
			declare(n)
			n.purge("v1")
			if r := n.apply(); r.GetFailure() != nil {
				t.Error(r.GetFailure())
			}
			n.wantFile("v1/conf", "keep")
			n.wantFile("v1/stray", absent)
			n.apply().sent(0)
		})
	}
}

func TestALinkIsNeverPointedAtItself(t *testing.T) {
	n := newNode(t)
	n.write("usr/bin/tool", "program")
	n.link("bin", "usr/bin")
	n.add("symlink", n.path("bin/tool"), &kind.Symlink{Path: n.path("bin/tool"), Target: n.path("usr/bin/tool")})
	n.apply().want("failed")
	n.wantFile("usr/bin/tool", "program")
}

func TestTwoLinksAreNeverPointedAtEachOther(t *testing.T) {
	n := newNode(t)
	n.write("tool", "program")
	n.add("symlink", n.path("alias"), &kind.Symlink{Path: n.path("alias"), Target: "tool"})
	n.add("symlink", n.path("tool"), &kind.Symlink{Path: n.path("tool"), Target: "alias"})
	n.apply().want("changed failed")
	n.wantFile("tool", "program")
}

func TestTwoNamesForOneFileConflictBeforeAnyChange(t *testing.T) {
	n := newNode(t)
	n.write("usr/bin/tool", "old")
	n.link("bin", "usr/bin")
	n.file("first", "x")
	n.file("bin/tool", "a")
	other := n.file("usr/bin/tool", "b")
	n.plan().fails("compile", "are one path")
	n.apply().fails("compile", "are one path")
	n.wantFile("first", absent)
	n.wantFile("usr/bin/tool", "old")

	other.Desired.(*kind.File).Content = new("a")
	n.apply().want("changed changed unchanged")
}
