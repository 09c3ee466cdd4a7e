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

// delayFirstCollection lets the heap reach 24 MB in place of 4. Most commands end
// before that, and would spend a third of their time collecting garbage.
func delayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(600)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
