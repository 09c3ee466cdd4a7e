package kind

import (
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// questioner has attributes that are questions for the node, as a command's conditions are.
type questioner interface {
	question(*executorv1.Probe) string
}

var _ questioner = &Command{}

// Question returns what one of r's probes asks, for people: the attribute that it serves, or else "state".
func Question(r Resource, probe *executorv1.Probe) string {
	if q, ok := r.(questioner); ok {
		return q.question(probe)
	}
	return "state"
}

func (c *Command) question(probe *executorv1.Probe) string {
	switch command := probe.GetCommand(); {
	case command == nil:
		return "creates"
	case slices.Equal(command.GetArgv(), c.Unless):
		return "unless"
	}
	return "only_if"
}
