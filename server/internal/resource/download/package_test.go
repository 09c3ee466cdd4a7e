package download

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"suil.dev/suil/server/internal/resource/kind"
)

func readPackage(data []byte) (*kind.PackageFile, error) {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	return new(Cache).ReadPackage(&kind.Blob{Size: int64(len(data)), Open: open})
}

// built returns the file "out" that a script makes with a packaging program.
func built(t *testing.T, program, script string) []byte {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(err)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = t.TempDir()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	data, err := os.ReadFile(filepath.Join(cmd.Dir, "out"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func builtDeb(t *testing.T, compression string) []byte {
	t.Helper()
	return built(t, "dpkg-deb", `umask 022; mkdir -p app/DEBIAN
		printf 'Package: app\nVersion: 1:2.0-3\nArchitecture: all\nDepends: lib\nDescription: test\n Version: 9\n' >app/DEBIAN/control
		dpkg-deb -Z`+compression+` --build app out`)
}

func builtRPM(t *testing.T, stage string) []byte {
	t.Helper()
	return built(t, "rpmbuild", `printf '%s\n' 'Name: app' 'Epoch: 1' 'Version: 2.0' 'Release: 3' 'Summary: test' 'License: none' %description test %files >app.spec
		rpmbuild `+stage+` --define "_topdir $PWD" --define "_tmppath $PWD" --dbpath "$PWD/db" app.spec; mv "$(find . -name '*.rpm')" out`)
}

func TestAPackageFileTellsItsNameAndVersion(t *testing.T) {
	for name, data := range map[string][]byte{"none": builtDeb(t, "none"), "gzip": builtDeb(t, "gzip"), "xz": builtDeb(t, "xz"), "rpm": builtRPM(t, "-bb")} {
		file, err := readPackage(data)
		if err != nil || file.Name != "app" || file.Version != "1:2.0-3" || len(file.Description) == 0 {
			t.Errorf("%s: file = %+v, %v", name, file, err)
		}
	}
}

func TestWhatIsNoBinaryPackageIsRefused(t *testing.T) {
	for want, data := range map[string][]byte{
		"neither a .deb nor an .rpm": []byte("<html>Not found</html>"),
		"cut short":                  builtDeb(t, "none")[:100],
		"source package":             builtRPM(t, "-bs"),
	} {
		if _, err := readPackage(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestADamagedPackageFileGivesAnErrorOrAName(t *testing.T) {
	files := [][]byte{builtDeb(t, "none"), builtDeb(t, "gzip"), builtRPM(t, "-bb")}
	rapid.Check(t, func(t *rapid.T) {
		data := bytes.Clone(rapid.SampledFrom(files).Draw(t, "file"))
		data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if file, err := readPackage(data[:len(data)-rapid.IntRange(0, len(data)).Draw(t, "cut")]); err == nil && file.Name == "" {
			t.Fatalf("file = %+v", file)
		}
	})
}
