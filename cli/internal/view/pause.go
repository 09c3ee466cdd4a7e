package view

import suilv1 "suil.dev/suil/gen/suil/v1"

// Pauses is the table of paused nodes.
func Pauses() Table[*suilv1.Pause] {
	return Table[*suilv1.Pause]{
		textColumn("node", (*suilv1.Pause).GetNode),
		timeColumn("until", (*suilv1.Pause).GetUntil),
		textColumn("by", (*suilv1.Pause).GetPausedBy),
		textColumn("reason", (*suilv1.Pause).GetReason),
	}
}
