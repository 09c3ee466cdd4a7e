package kind

import (
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Writing is the attributes of every kind that writes text to a file.
type Writing struct {
	Validator Argv  `attr:"validate,meta" doc:"A command that must accept the new content before it is installed. %s stands for a file that holds it."`
	Follow    *bool `attr:"follow,meta" doc:"What to do if the path is a symbolic link: True writes through it, False replaces it. Left out, a link is an error."`
	Hidden    *bool `attr:"sensitive,meta" doc:"True withholds the file's content, old and new. False says that it holds no secret. Left out, it is withheld if not every user of the node can read it."`
	Set
}

func (w Writing) validate() error {
	if w.Validator != nil && !strings.Contains(strings.Join(w.Validator, " "), "%s") {
		return invalid("validate", "must have %%s where the file's name goes").
			hint("use validate_set for a command that checks the installed configuration")
	}
	return w.Set.validate()
}

// hides returns the attributes, if the resource says sensitive = True.
func (w Writing) hides(attributes ...string) []string {
	if !isTrue(w.Hidden) {
		return nil
	}
	return attributes
}

// validated makes content subject to the validator.
func (w Writing) validated(content *executorv1.FileContent) *executorv1.FileContent {
	if w.Validator != nil {
		content.Validator = &executorv1.Command{Argv: w.Validator}
	}
	return content
}

// Set is the attributes that validate neighbouring changes together, and restore all of them on failure.
type Set struct {
	SetValidator   Argv     `attr:"validate_set,meta" doc:"A command that checks the whole installed configuration. Neighbouring resources with the same command change together, it runs once, and if it fails they are all restored."`
	TolerateErrors bool     `attr:"tolerate_errors,meta" doc:"Let validate_set fail, as long as it prints nothing that it did not print before the change. If the change mends an error, only new lines that name its paths count."`
	Reads          []string `attr:"validate_reads,meta" doc:"The only files and directories that validate and validate_set depend on. A plan then knows that other changes cannot mend a refusal."`
}

func (s Set) validate() error {
	if s.TolerateErrors && s.SetValidator == nil {
		return invalid("tolerate_errors", "means nothing without validate_set")
	}
	return validatePaths("validate_reads", s.Reads)
}

// Equal reports whether two neighbours belong to one set.
func (s Set) Equal(other Set) bool {
	return slices.Equal(s.SetValidator, other.SetValidator) && s.TolerateErrors == other.TolerateErrors
}
