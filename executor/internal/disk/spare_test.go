package disk

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
)

func TestASweepLeavesTheSparesOfOtherExecutors(t *testing.T) {
	dir := t.TempDir()
	stays := map[string]bool{
		fmt.Sprintf("%d.%s1.killed", math.MaxInt32, namespaceTag()): false,
		fmt.Sprintf("%d.%s1.running", os.Getppid(), namespaceTag()): true,
		fmt.Sprintf("%d.1.1.in a container", math.MaxInt32):         true,
	}
	for name := range stays {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p, err := locate(dir, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer p.close()
	sweepSpares(p.found)
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v; want it to stay: %t", name, err, want)
		}
	}
}
