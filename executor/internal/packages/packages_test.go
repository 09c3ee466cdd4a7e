package packages

import (
	"testing"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
)

func TestAFailureBlamedOnTheIndexKeepsItsHint(t *testing.T) {
	_, err := chooseProvider(&executorv1.PackageChange{Name: "mail"}, []string{"exim", "postfix"})
	if hint := fault.HintOf(outdatedError{err}); hint != "declare the one you want" {
		t.Errorf("the hint is %q", hint)
	}
}
