package phrase

import (
	"regexp"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Title returns "Plan", "Apply", "Exec" or "Fetch".
func Title(run *suilv1.Run) string {
	switch {
	case run.GetMode() == suilv1.RunMode_RUN_MODE_PLAN:
		return "Plan"
	case run.GetCommand() != nil:
		return "Exec"
	case run.GetFetch() != nil:
		return "Fetch"
	}
	return "Apply"
}

// HasResult reports whether a run is a plan that has gone through its nodes, so that an apply can be bound to it.
func HasResult(run *suilv1.Run) bool {
	state := run.GetState()
	return run.GetMode() == suilv1.RunMode_RUN_MODE_PLAN && (state == suilv1.RunState_RUN_STATE_SUCCEEDED || state == suilv1.RunState_RUN_STATE_FAILED)
}

// Action says what a run does once. It is empty for a run of the site.
func Action(run *suilv1.Run) string {
	switch {
	case run.GetCommand() != nil:
		return "exec " + CommandLine(run.GetCommand())
	case run.GetFetch() != nil:
		return "fetch " + ShellWord(run.GetFetch().GetPath())
	case run.GetTask() == nil:
		return ""
	}
	words := []string{"task", run.GetTask().GetName()}
	for _, p := range run.GetTask().GetParams() {
		value := ShellWord(p.GetValue())
		if p.GetSecret() {
			value = "(secret)"
		}
		words = append(words, p.GetName()+"="+value)
	}
	return strings.Join(words, " ")
}

// CommandLine returns a command as one would type it, and who runs it.
func CommandLine(call *suilv1.CommandCall) string {
	if call.GetUser() == "" {
		return ShellWords(call.GetArgv()...)
	}
	return ShellWords(call.GetArgv()...) + " (as " + call.GetUser() + ")"
}

// ShellWords returns a command that is safe to paste into a shell.
func ShellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = ShellWord(word)
	}
	return strings.Join(quoted, " ")
}

var plainWord = regexp.MustCompile(`^[\w./:,=@%+-]+$`)

// ShellWord quotes a word, if a shell would need that.
func ShellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// A Stage is the next so many nodes of a run.
type Stage struct {
	Name string
	Size int32
}

// Stages returns the stages that a run's nodes are in. There are none if no stage selects any, or the run has only one node.
func Stages(run *suilv1.Run) (stages []Stage) {
	rest := run.GetCounts().GetTotal()
	for _, stage := range run.GetRollout().GetStages() {
		if stage.GetSize() > 0 {
			stages, rest = append(stages, Stage{stage.GetName(), stage.GetSize()}), rest-stage.GetSize()
		}
	}
	switch {
	case len(stages) == 0 || run.GetCounts().GetTotal() == 1:
		return nil
	case rest > 0:
		return append(stages, Stage{"the rest", rest})
	}
	return stages
}
