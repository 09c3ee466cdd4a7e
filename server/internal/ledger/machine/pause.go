package machine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Pauses returns the pauses in force on a machine, oldest first. It is paused until the last ends.
func Pauses(m *storev1.Machine, now time.Time) []*suilv1.Pause {
	return slices.DeleteFunc(slices.Clone(m.GetPauses()), func(pause *suilv1.Pause) bool { return !now.Before(pause.GetUntil().AsTime()) })
}

// DescribePauses says who has paused a machine, until when, and why.
func DescribePauses(pauses []*suilv1.Pause) string {
	parts := make([]string, len(pauses))
	for i, pause := range pauses {
		parts[i] = fmt.Sprintf("paused by %s until %s: %s", pause.GetPausedBy(), pause.GetUntil().AsTime().Format(time.RFC3339), pause.GetReason())
	}
	return strings.Join(parts, "; ")
}
