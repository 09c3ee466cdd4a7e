package converge

import (
	"path"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// This file tells whether a file is in a private folder, even before either exists.
// The same answers tell which folders a change makes on its way.

func (rs resources) desired() (all []kind.Resource) {
	for _, res := range rs {
		all = append(all, res.Desired)
	}
	return all
}

// folderProbes asks about each folder above the paths that the resources write.
func folderProbes(rs []kind.Resource) (probes []*executorv1.Probe) {
	asked := map[string]bool{"/": true}
	for _, r := range rs {
		for _, name := range kind.Paths(r) {
			for dir := path.Dir(name); (kind.WritesText(r) || kind.Lasting(r)) && !asked[dir]; dir = path.Dir(dir) {
				asked[dir], probes = true, append(probes, statProbe(dir))
			}
		}
	}
	return probes
}

// closed reports whether the site gives a path a private mode, or a folder above it is private or is to be.
// As for the executor, a folder that it finds straight inside a temporary one does not count.
func (s *sensitivity) closed(name string, seen observations, known map[string]bool) bool {
	closed, ok := known[name]
	if ok || name == "/" {
		return closed
	}
	parent := path.Dir(name)
	const sticky = 0o1000
	temporary := seen.stat(parent).GetMode()&sticky != 0
	known[name] = s.privateMode[name] || !temporary && kind.PrivateFolder(seen.stat(name)) || s.closed(parent, seen, known)
	return known[name]
}
