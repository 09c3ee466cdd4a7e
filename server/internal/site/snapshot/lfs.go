package snapshot

import (
	"regexp"
	"strconv"

	"suil.dev/suil/internal/fault"
)

// MaxPointer is the size of the largest pointer of Git LFS.
const MaxPointer = 1024

var lfsPointer = regexp.MustCompile(`\Aversion https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*\z`)

// CheckNotPointer returns an error if data is what Git LFS leaves in place of a file's content.
func CheckNotPointer(name string, data []byte) error {
	if len(data) > MaxPointer || !lfsPointer.Match(data) {
		return nil
	}
	return fault.Errorf("%s is a pointer of Git LFS, not the file itself", name).
		Hint("run `git lfs pull`; for a module from Git, commit the file itself or use `download`")
}

// committedBlob returns the file that a commit's data stands for. A pointer has the hash and size
// of its file, which is enough to compare revisions.
func committedBlob(name string, data []byte) blob {
	err := CheckNotPointer(name, data)
	if err == nil {
		return heldBlob(data)
	}
	fields := lfsPointer.FindSubmatch(data)
	size, _ := strconv.ParseInt(string(fields[2]), 10, 64) // The pattern allows only a number that fits.
	return blob{size: size, sum: string(fields[1]), open: func() (Content, error) { return nil, err }}
}
