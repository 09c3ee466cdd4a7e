package problem

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestListKeepsOneOfEachByPosition(t *testing.T) {
	var l List
	l.Add(nil)
	l.Add(fmt.Errorf("loading: %w", Errorf(Pos{"b.yaml", 10, 1}, "late")))
	l.Add(errors.Join(Warnf(Pos{File: "a.yaml"}, "odd"), io.ErrUnexpectedEOF))
	for range 2 {
		l.Add(Errorf(Pos{"b.yaml", 7, 3}, "nginx: unknown key %q", "prot").Suggest("prot", []string{"port", "root_dir"}))
	}
	want := `unexpected EOF
a.yaml: warning: odd
b.yaml:7:3: nginx: unknown key "prot"
  hint: did you mean "port"?
b.yaml:10:1: late`
	if diff := cmp.Diff(want, l.Err().Error()); diff != "" {
		t.Error(diff)
	}
}

func TestListCountsNodesAndNamesAFew(t *testing.T) {
	var inner, outer List
	for i := range 9 {
		for range 2 {
			inner.AddFor(fmt.Sprint("n", 9-i), Errorf(Pos{File: "a.yaml"}, "bad"))
		}
	}
	outer.Add(inner.Err())
	p := outer.Problems()[0]
	if diff := cmp.Diff([]string{"n1", "n2", "n3", "n4", "n5"}, p.GetNodes()); diff != "" || p.GetNodeCount() != 9 {
		t.Errorf("count %d, nodes: %s", p.GetNodeCount(), diff)
	}
}

func TestWarningsAreNoError(t *testing.T) {
	var l List
	l.Add(Warnf(Pos{}, "odd"))
	if l.Err() != nil || l.Warnings() == nil {
		t.Errorf("Err() = %v, Warnings() = %v", l.Err(), l.Warnings())
	}
}

func TestClosest(t *testing.T) {
	known := []string{"port", "nginx", "ssh_user", "ssh_host", "x"}
	for word, want := range map[string]string{
		"prot": "port", "PORT": "port", "ngnix": "nginx", "ssh-user": "ssh_user", "ssh_hots": "ssh_host",
		"database": "", "y": "", "": "",
	} {
		if got := Closest(word, known); got != want {
			t.Errorf("Closest(%q) = %q, want %q", word, got, want)
		}
	}
}
