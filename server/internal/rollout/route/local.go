package route

import (
	"fmt"
	"os"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/site"
)

// NamesThisMachine reports whether a local node with that name is surely meant for this machine.
func NamesThisMachine(name string) bool {
	host, _ := os.Hostname() // Without one, only the fixed names match.
	short, _, _ := strings.Cut(host, ".")
	return slices.ContainsFunc([]string{"local", "localhost", host, short}, func(own string) bool { return strings.EqualFold(own, name) })
}

// isElsewhere reports whether a node is a local one that may be meant for another machine.
func isElsewhere(node *site.Node, targets *suilv1.Selector) bool {
	return node.Deployment.Transport == site.TransportLocal && !slices.Contains(targets.GetNodes(), node.Name) && !NamesThisMachine(node.Name)
}

// HowToName says why a command of suilctl skipped a local node.
func HowToName(command, node string) string {
	return fmt.Sprintf("it has transport: local, but not this machine's name; to run it here, name it exactly, as in `suilctl %s %s`", command, node)
}
