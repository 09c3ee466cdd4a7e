// Package version says which build of Suil this program is.
package version

import (
	"runtime"
	"runtime/debug"
	"strings"
)

// Platform is the system that this program was built for.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// stamp is set by the linker, to what packaging/version.sh prints.
var stamp string

// Number returns the version that make stamped, or else the one that the go command did.
func Number() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return "(devel)"
}

// Line returns what a program prints when it is asked for its version.
func Line(program string) string {
	return strings.Join([]string{program, Number(), runtime.Version(), Platform}, " ")
}
