package daemon_test

import (
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestAPushKeepsWhichFilesAreExecutable(t *testing.T) {
	b := newFixture(t, 1)
	b.start()
	plain := must(b.push(true, &suilv1.FileChunk{Path: "files/run"}))(t)
	executable := must(b.push(true, &suilv1.FileChunk{Path: "files/run", Executable: true}))(t)
	if plain.GetId() == executable.GetId() {
		t.Error("the two pushes are one revision")
	}
}
