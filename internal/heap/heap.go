// Package heap tunes garbage collection for programs that mostly end within moments.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

// DelayFirstCollection puts off the first garbage collection until the heap is 24 MB instead of 4 MB.
// Most runs end before that, and would otherwise spend up to a third of their time collecting.
func DelayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(600)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
