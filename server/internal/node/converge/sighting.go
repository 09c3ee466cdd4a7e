package converge

import (
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/secret"
)

// SawMachine reports whether a report has a binding that was made on the machine with these
// facts. hostKey is a further key that it may have presented.
func SawMachine(report *suilv1.Report, key *secret.StoreKey, facts *suilv1.Facts, hostKey string) bool {
	a := approval{plan: report, node: report.GetNode(), key: key, facts: facts, hostKey: hostKey}
	return a.sawMachine()
}
