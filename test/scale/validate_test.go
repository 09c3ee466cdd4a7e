package scale

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkValidate validates a tenth of the nodes, and then all. The time for
// each node should be the same.
func BenchmarkValidate(b *testing.B) {
	for _, count := range []int{*nodes / 10, *nodes} {
		s := newSite(b, nodeNames(count))
		b.Run(fmt.Sprint("nodes=", count), func(b *testing.B) {
			// A child's peak starts at that of its parent.
			debug.FreeOSMemory()
			resetPeak(b, os.Getpid())
			for b.Loop() {
				out, ended := s.suilctl(b, "validate")
				if !strings.Contains(out, fmt.Sprint(count, " nodes")) {
					b.Fatalf("not every node was validated:\n%s", tail(out))
				}
				cpu := ended.UserTime() + ended.SystemTime()
				b.ReportMetric(cpu.Seconds(), "cpu-s")
				b.ReportMetric(1000*cpu.Seconds()/float64(count), "cpu-ms/node")
				b.ReportMetric(float64(ended.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
			}
		})
	}
}
