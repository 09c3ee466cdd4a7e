package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

// CheckReplacement refuses a policy whose labels let machines out of an environment that it keeps, unless
// it confirms that with previous_labels. A typo would otherwise lift all their rules.
// Machines maps each node to the labels in its record.
func CheckReplacement(old, p *suilv1.Policy, machines map[string]map[string]string) error {
	for _, env := range p.GetEnvironments() {
		was, err := Find(old, env.GetName())
		if err != nil || maps.Equal(env.GetPreviousLabels(), was.GetLabels()) {
			continue
		}
		var leaving []string
		for node, labels := range machines {
			if matches(was, labels) && !matches(env, labels) {
				leaving = append(leaving, node)
			}
		}
		if len(leaving) == 0 {
			continue
		}
		who := phrase.Some([]string{slices.Min(leaving)}, len(leaving))
		return fault.Precondition.Errorf("the labels %s would take %s out of %s", flow(env.GetLabels()), who, env.GetName()).
			Hint("correct them; or, if you mean it, give %s `previous_labels: %s`", env.GetName(), flow(was.GetLabels()))
	}
	return nil
}

// flow returns labels as a policy file could have them.
func flow(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, fmt.Sprintf("%s: %q", name, labels[name]))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}
