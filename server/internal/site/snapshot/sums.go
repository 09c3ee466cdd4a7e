package snapshot

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"

	"suil.dev/suil/internal/atomicfile"
)

// sumsFile, in the state folder, caches the hashes of big files between processes. Errors in
// reading or writing it are ignored.
const sumsFile = "file-sums.v1.json"

type savedSum struct {
	Stamp stamp  `json:"stamp"`
	Sum   string `json:"sum"`
}

func (f *Folder) loadSums() map[string]cachedFile {
	cached := map[string]cachedFile{}
	if f.stateDir == "" {
		return cached
	}
	var sums map[string]savedSum
	data, err := os.ReadFile(filepath.Join(f.stateDir, sumsFile))
	if err != nil || json.Unmarshal(data, &sums) != nil {
		return cached
	}
	for name, saved := range sums {
		cached[name] = f.leftOnDisk(name, saved.Stamp, saved.Sum)
	}
	return cached
}

func (f *Folder) saveSums(fresh map[string]cachedFile) {
	sums := sumsOf(fresh)
	if f.stateDir == "" || maps.Equal(sums, sumsOf(f.read)) {
		return
	}
	if data, err := json.Marshal(sums); err == nil {
		_ = atomicfile.Replace(filepath.Join(f.stateDir, sumsFile), data, 0o600)
	}
}

func sumsOf(cached map[string]cachedFile) map[string]savedSum {
	sums := map[string]savedSum{}
	for name, r := range cached {
		if !r.held {
			sums[name] = savedSum{r.stamp, r.blob.sum}
		}
	}
	return sums
}
