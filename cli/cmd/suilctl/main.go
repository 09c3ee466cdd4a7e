// Suilctl brings Linux hosts to the state that a site describes.
package main

import (
	"os"

	"suil.dev/suil/cli/internal/command"
	"suil.dev/suil/internal/heap"
)

func main() {
	heap.DelayFirstCollection()
	os.Exit(command.Main(os.Args[1:]))
}
