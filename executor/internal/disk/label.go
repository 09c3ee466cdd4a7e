package disk

import (
	"context"
	"fmt"
	"os"
	"strings"

	"suil.dev/suil/executor/internal/command"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// keepsLabel reports whether an operation leaves a path with the SELinux label that it had.
// A file hands its label on to the file that replaces it. A link is always made anew.
func keepsLabel(found *entry, op *executorv1.ChangePath) bool {
	switch op.GetBecomes().(type) {
	case *executorv1.ChangePath_File:
		return found.typ == typeFile
	case *executorv1.ChangePath_Directory:
		return found.typ == typeDirectory
	case *executorv1.ChangePath_Symlink:
		return false
	}
	return true
}

// label gives new paths the SELinux labels that the policy has for them, which
// need not be those they inherited from their directories. A node that has no
// restorecon, as a container on an SELinux host, has no policy to ask.
func label(ctx context.Context, paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	if _, err := os.Stat("/sys/fs/selinux/enforce"); err != nil {
		return nil //nolint:nilerr // SELinux is off.
	}
	state, err := command.Observe(ctx, &executorv1.Command{Argv: append([]string{"restorecon", "--"}, paths...)})
	if err == nil && state.GetStatus() != 0 {
		err = fmt.Errorf("restorecon could not label %s: exit status %d", strings.Join(paths, ", "), state.GetStatus())
	}
	return err
}
