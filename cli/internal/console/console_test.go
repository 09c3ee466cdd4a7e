package console

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"suil.dev/suil/cli/internal/styled"
)

// A terminal drops the output that it holds at a Ctrl-C. Whichever write that
// is, no other may reach above the row at which it starts.
func TestNoWriteMovesTheCursorAboveWhereItStarted(t *testing.T) {
	moves := regexp.MustCompile(`\n|\x1b\[(\d+)A`)
	row := styled.Plain.Text("row")
	c := &Console{}
	for i, write := range []func(){
		func() { c.Show([]styled.Line{row}) },
		func() { c.Show([]styled.Line{row, row, row}) },
		func() { c.Notify(row) },
		func() { c.Show([]styled.Line{row, row}) },
		c.Abandon,
	} {
		screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
		if err != nil {
			t.Fatal(err)
		}
		c.Out.File, c.Err.File = screen, screen
		write()
		screen.Close()
		written, err := os.ReadFile(screen.Name())
		if err != nil || len(written) == 0 {
			t.Fatalf("write %d gave %q, %v", i, written, err)
		}
		depth := 0
		for _, move := range moves.FindAllSubmatch(written, -1) {
			if up, err := strconv.Atoi(string(move[1])); err != nil {
				depth++
			} else if depth -= up; depth < 0 {
				t.Errorf("write %d moves above its start: %q", i, written)
			}
		}
	}
}
