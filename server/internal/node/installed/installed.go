// Package installed follows the packages that a node has installed, through one run. The
// node is told what the server already has, and sends its list only if that has changed.
package installed

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// A Mark lets a node tell that its list is still the one that it gave. It means nothing to the server.
type Mark struct{ Stamp, Digest []byte }

// A List is all that a node has installed.
type List struct {
	Mark
	Format suilv1.PackageFormat
	// Same says that the packages are those that the server had. Packages is then empty.
	Same     bool
	Packages []*suilv1.InstalledPackage
}

// A Watch says when to ask a node for its list, and keeps the latest answer. A nil Watch never asks.
type Watch struct {
	known    Mark  // of the list that the server has
	list     *List // the latest answer, or nil if it was of no use
	reached  bool  // the node has answered, or has been changed
	upToDate bool  // it has not been changed since it answered
}

// NewWatch returns a watch on a node whose list the server has under a mark, which may be zero.
func NewWatch(known Mark) *Watch { return &Watch{known: known, list: &List{Mark: known, Same: true}} }

// Due returns the question to ask, or nil if the last answer still holds.
func (w *Watch) Due() *executorv1.PackageListProbe {
	switch {
	case w == nil || w.upToDate:
		return nil
	case w.list == nil:
		return new(executorv1.PackageListProbe)
	}
	return &executorv1.PackageListProbe{Stamp: w.list.Stamp, Digest: w.list.Digest}
}

// Answer takes the node's answer to Due, which is nil if the node could not tell.
func (w *Watch) Answer(state *executorv1.PackageListState) {
	w.reached, w.upToDate = true, true
	switch {
	case len(state.GetDigest()) != sha256.Size || len(state.GetStamp()) > sha256.Size:
		w.list = nil
	case w.list != nil && bytes.Equal(state.GetDigest(), w.list.Digest):
		w.list.Stamp = state.GetStamp()
	default:
		w.list = parse(state)
	}
}

// Outdate says that the node may have changed since it last answered.
func (w *Watch) Outdate() {
	if w != nil {
		w.reached, w.upToDate = true, false
	}
}

// Outdated reports whether the node may have changed, and has not answered since.
func (w *Watch) Outdated() bool { return w != nil && w.reached && !w.upToDate }

// Result returns the list as the run has left it, or nil if that is not known. It
// reports false if there is nothing new to store.
func (w *Watch) Result() (_ *List, news bool) {
	switch {
	case !w.reached:
		return nil, false
	case w.list == nil || !w.upToDate:
		return nil, w.known.Digest != nil
	}
	return w.list, !w.list.Same || !bytes.Equal(w.list.Stamp, w.known.Stamp)
}

// parse returns nil for an answer that is not a list, since a part of one would pass for the whole.
func parse(state *executorv1.PackageListState) *List {
	list := &List{Mark: Mark{Stamp: state.GetStamp(), Digest: state.GetDigest()}}
	switch state.GetManager() {
	case executorv1.PackageManager_PACKAGE_MANAGER_APT:
		list.Format = suilv1.PackageFormat_PACKAGE_FORMAT_DEB
	case executorv1.PackageManager_PACKAGE_MANAGER_DNF:
		list.Format = suilv1.PackageFormat_PACKAGE_FORMAT_RPM
	default:
		return nil
	}
	const maxLine = 1000
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(strings.ToValidUTF8(string(state.GetList()), "\uFFFD")))) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		if len(fields) != 3 || fields[0] == "" || len(line) > maxLine {
			return nil
		}
		list.Packages = append(list.Packages, &suilv1.InstalledPackage{Name: fields[0], Version: fields[1], Architecture: fields[2]})
	}
	return list
}
