package packages

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"strings"

	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// A placeholder is a file that edits made before the package that owns it was installed. The package
// manager would take it for an administrator's own version, and set the package's file aside. Nothing
// is lost if it goes, since the server makes the edits again.

// placeholders returns the paths that hold just what op says the edits made.
func placeholders(op *executorv1.ChangePackages) (paths []string) {
	for path, want := range op.GetPlaceholders() {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || strings.Contains(path, "\n") {
			continue
		}
		content, err := os.ReadFile(path)
		if sum := sha256.Sum256(content); err == nil && hex.EncodeToString(sum[:]) == want {
			paths = append(paths, path)
		}
	}
	return paths
}

// clearingPlaceholders has apt remove those that belong to a package which it is about to unpack, so
// that its scripts and its daemon find the package's own file. A package owns its conffiles, and the
// files that its scripts write, which Debian's policy has it name in postrm.
func clearingPlaceholders(call tool.Call, op *executorv1.ChangePackages) tool.Call {
	const hook = `while read -r deb; do dpkg-deb --info "$deb" conffiles postrm 2>/dev/null; done |
		tr -c '[:alnum:]/._+@-' '\n' | grep -Fx -e "$SUIL_PLACEHOLDERS" | xargs -r -d '\n' rm -f`
	if paths := placeholders(op); len(paths) > 0 {
		call.Args = append([]string{"-o", "DPkg::Pre-Install-Pkgs::=" + hook}, call.Args...)
		call.Env = append(call.Env, "SUIL_PLACEHOLDERS="+strings.Join(paths, "\n"))
	}
	return call
}

// replacingPlaceholders runs a transaction, and then puts in their places the files that rpm and ucf set aside in it.
func replacingPlaceholders(op *executorv1.ChangePackages, transact func() error) error {
	asides := make(map[string]string)
	for _, path := range placeholders(op) {
		for _, suffix := range []string{".rpmnew", ".ucf-dist"} {
			if _, err := os.Lstat(path + suffix); err != nil {
				asides[path+suffix] = path
			}
		}
	}
	err := transact()
	for aside, path := range asides {
		if renameErr := os.Rename(aside, path); !errors.Is(renameErr, os.ErrNotExist) {
			err = errors.Join(err, renameErr)
		}
	}
	return err
}
