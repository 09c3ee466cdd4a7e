package snapshot

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"

	"suil.dev/suil/internal/atomicfile"
)

// sumsFile, in the state folder, spares each new process hashing the big files
// again. It is only a cache: one that cannot be read or written is done without.
const sumsFile = "file-sums.v1.json"

type savedSum struct {
	Stamp stamp  `json:"stamp"`
	Sum   string `json:"sum"`
}

func (f *Folder) loadSums() map[string]reading {
	readings := map[string]reading{}
	if f.stateDir == "" {
		return readings
	}
	var sums map[string]savedSum
	data, err := os.ReadFile(filepath.Join(f.stateDir, sumsFile))
	if err != nil || json.Unmarshal(data, &sums) != nil {
		return readings
	}
	for name, saved := range sums {
		readings[name] = f.leftOnDisk(name, saved.Stamp, saved.Sum)
	}
	return readings
}

func (f *Folder) saveSums(fresh map[string]reading) {
	sums := sumsOf(fresh)
	if f.stateDir == "" || maps.Equal(sums, sumsOf(f.read)) {
		return
	}
	if data, err := json.Marshal(sums); err == nil {
		_ = atomicfile.Replace(filepath.Join(f.stateDir, sumsFile), data, 0o600)
	}
}

func sumsOf(readings map[string]reading) map[string]savedSum {
	sums := map[string]savedSum{}
	for name, r := range readings {
		if !r.held {
			sums[name] = savedSum{r.stamp, r.blob.sum}
		}
	}
	return sums
}
