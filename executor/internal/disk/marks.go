package disk

import (
	"bytes"
	"path"
	"slices"
	"unicode/utf8"

	"suil.dev/suil/executor/internal/accounts"
	"suil.dev/suil/executor/internal/mounts"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	// maxMarked and maxMark limit the size of a marked file and of its mark. Users write these files, and
	// every run reads them.
	maxMarked = 1 << 20
	maxMark   = 1 << 10
)

// Marks answers a MarksProbe.
func Marks(probe *executorv1.MarksProbe) (*executorv1.MarksState, error) {
	users, err := accounts.LocalUsers()
	if err != nil {
		return nil, err
	}
	local, err := mounts.Local()
	if err != nil {
		return nil, err
	}
	state := new(executorv1.MarksState)
	files := make(map[string]*executorv1.MarkedFile)
	for _, user := range users {
		p, err := (&walker{allowed: local}).locate(path.Join(user.Home, probe.GetPath()), 0)
		if err != nil {
			continue
		}
		if mark := p.found.mark(probe.GetPrefix()); mark != nil && utf8.ValidString(user.Name) {
			file := files[p.found.path]
			if file == nil {
				file = &executorv1.MarkedFile{Path: []byte(p.found.path), Mark: mark}
				files[p.found.path], state.Files = file, append(state.Files, file)
			}
			at := len(file.Users)
			if user.UID == p.found.stat.Uid {
				at = 0
			}
			file.Users = slices.Insert(file.Users, at, user.Name)
		}
		p.close()
	}
	return state, nil
}

// mark returns the first line that starts with prefix, if e is a file that can be read.
func (e *entry) mark(prefix string) []byte {
	if e.typ != typeFile {
		return nil
	}
	content, _, _ := e.read(maxMarked)
	for line := range bytes.Lines(content) {
		if bytes.HasPrefix(line, []byte(prefix)) && len(line) <= maxMark {
			return bytes.Clone(bytes.TrimRight(line, "\r\n"))
		}
	}
	return nil
}
