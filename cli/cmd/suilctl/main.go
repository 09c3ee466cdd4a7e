// Suilctl brings Linux hosts to the state that a site describes.
package main

import (
	"os"

	"suil.dev/suil/cli/internal/command"
)

func main() { os.Exit(command.Main(os.Args[1:])) }
