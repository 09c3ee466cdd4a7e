package route

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// NamesThisMachine reports whether a local node with that name is surely meant for this machine.
func NamesThisMachine(name string) bool {
	host, _ := os.Hostname() // Without one, only the fixed names match.
	short, _, _ := strings.Cut(host, ".")
	return slices.ContainsFunc([]string{"local", "localhost", host, short}, func(own string) bool { return strings.EqualFold(own, name) })
}

// HowToName says why a command of suilctl skipped a local node.
func HowToName(command, node string) string {
	return fmt.Sprintf("it has transport: local, but not this machine's name; to run it here, name it exactly, as in `suilctl %s %s`", command, node)
}
