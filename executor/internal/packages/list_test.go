package packages

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func TestAListIsReadOnlyAfterAWriteAndSentOnlyIfItChanged(t *testing.T) {
	database, probe := filepath.Join(t.TempDir(), "status"), new(executorv1.PackageListProbe)
	for i, step := range []struct {
		written    string
		read, sent bool
	}{
		{"a\nb\n", true, true},
		{"", false, false},
		{"b\na\n", true, false},
		{"", false, false},
		{"a\nc\n", true, true},
	} {
		if step.written != "" { // As dpkg does it.
			if os.WriteFile(database+"-new", []byte(step.written), 0o644) != nil || os.Rename(database+"-new", database) != nil {
				t.Fatal("cannot write the database")
			}
		}
		read := false
		state, err := listIfChanged(probe, executorv1.PackageManager_PACKAGE_MANAGER_APT, stamp(database), func() ([]string, error) {
			read = true
			return strings.SplitAfter(step.written, "\n"), nil
		})
		if err != nil || read != step.read || (state.GetList() != nil) != step.sent {
			t.Errorf("step %d: read is %t, and the answer %v, %v", i, read, state, err)
		}
		probe = &executorv1.PackageListProbe{Stamp: state.GetStamp(), Digest: state.GetDigest()}
	}
}
