package view

import (
	"fmt"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// Observation names a question that a node is slow to answer, as in "unless of command[migrate]".
func Observation(o *suilv1.SlowObservation) string {
	switch {
	case o.GetId() != nil:
		return o.GetQuestion() + " of " + phrase.Resource(o.GetId())
	case o.GetModule() != "":
		return o.GetQuestion() + " of module " + o.GetModule()
	}
	return o.GetQuestion()
}

// Took says how long an observation took.
func Took(o *suilv1.SlowObservation) string {
	text := "took " + phrase.Duration(o.GetDuration().AsDuration())
	if o.GetTimes() > 1 {
		text += fmt.Sprintf(" in all, asked %d times", o.GetTimes())
	}
	return text
}
