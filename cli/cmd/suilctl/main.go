// Suilctl brings Linux hosts to the state that a site describes.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"suil.dev/suil/cli/internal/command"
)

func main() {
	delayFirstCollection()
	os.Exit(command.Main(os.Args[1:]))
}

// delayFirstCollection puts off the first garbage collection until the heap is 24 MB instead of 4 MB.
// Most commands end before that, and would otherwise spend a third of their time collecting.
func delayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(600)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
