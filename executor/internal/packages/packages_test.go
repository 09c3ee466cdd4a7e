package packages

import (
	"fmt"
	"os"
	"slices"
	"strings"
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

func TestChangesThatDifferInRecommendsTakeATransactionEach(t *testing.T) {
	const install = executorv1.PackageAction_PACKAGE_ACTION_INSTALL
	var got []string
	for _, part := range byRecommends(&executorv1.ChangePackages{Changes: []*executorv1.PackageChange{
		{Name: "removed", Action: remove},
		{Name: "with", Action: install, Recommends: new(true)},
		{Name: "held", Hold: true},
		{Name: "without", Action: install, Recommends: new(false)},
		{Name: "plain", Action: install},
	}}) {
		got = append(got, fmt.Sprint(recommendsOption("", part), names(&executorv1.ChangePackages{Changes: part}, acts)))
	}
	if want := []string{"[false] [without]", "[] [plain]", "[true] [with removed]"}; !slices.Equal(got, want) {
		t.Errorf("transactions = %q, want %q", got, want)
	}
}

func TestAFileWithAnotherHashIsRefusedAndRemoved(t *testing.T) {
	b := inbox{dir: t.TempDir()}
	op := &executorv1.ChangePackages{Changes: []*executorv1.PackageChange{{Name: "app", File: &executorv1.PackageFile{Sha256: "00"}}}}
	if err := b.receive(op, strings.NewReader("cut sh")); err == nil || b.paths["app"] != "" {
		t.Errorf("paths = %v, %v", b.paths, err)
	}
	b.close()
	if _, err := os.Stat(b.dir); err == nil {
		t.Error("the folder is still there")
	}
}
