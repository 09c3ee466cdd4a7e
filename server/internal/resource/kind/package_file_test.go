package kind

import (
	"io"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// ReadPackage takes a source such as "app_1.0.deb" for what its name says.
func (*diffCase) ReadPackage(blob *Blob) (*PackageFile, error) {
	content, err := blob.Open()
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(content)
	stem, isRPM := strings.CutSuffix(strings.TrimSuffix(string(text), ".deb"), ".rpm")
	file := &PackageFile{Manager: executorv1.PackageManager_PACKAGE_MANAGER_APT}
	if file.Name, file.Version, _ = strings.Cut(stem, "_"); isRPM {
		file.Manager = executorv1.PackageManager_PACKAGE_MANAGER_DNF
	}
	return file, err
}
