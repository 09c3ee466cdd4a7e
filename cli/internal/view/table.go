package view

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/styled"
)

// Table says how to show a list of T.
type Table[T any] []Column[T]

// Column is one column of a table.
type Column[T any] struct {
	// Name is in lower case with underscores, as CSV has it.
	Name string
	// Cell is what a person sees. A column without it is only in CSV.
	Cell func(T) styled.Line
	// Exact is what CSV holds, where Cell rounds or shortens.
	Exact func(T) string
	// Optional leaves the column out, of CSV too, unless some row has something in it.
	Optional bool
}

// gap is the space between columns.
const gap = 2

// Lines returns rows aligned under a heading, or nothing if there are none. In a pipe each row is
// one whole line. On a terminal that is too narrow for that, empty columns are left out, the others
// go on to further, indented lines, and what is still too long is cut.
func (t Table[T]) Lines(rows []T, w Width) []styled.Line {
	if len(rows) == 0 {
		return nil
	}
	var columns []cells
	for _, column := range t.columnsFor(rows) {
		if column.Cell != nil {
			columns = append(columns, column.cells(rows))
		}
	}
	if w == 0 {
		return aligned(columns)
	}
	tiers := w.tiers(columns)
	if len(tiers) > 1 {
		tiers = w.tiers(slices.DeleteFunc(columns, cells.empty))
	}
	laidOut := make([][]styled.Line, len(tiers))
	for i, tier := range tiers {
		laidOut[i] = styled.Indent(min(i, 1)*gap, aligned(tier)...)
	}
	var lines []styled.Line
	for row := range 1 + len(rows) {
		for i, tier := range tiers {
			if i == 0 || slices.ContainsFunc(tier, func(column cells) bool { return len(column[row]) > 0 }) {
				lines = append(lines, laidOut[i][row].Fit(int(w)))
			}
		}
	}
	return lines
}

func (t Table[T]) columnsFor(rows []T) Table[T] {
	return slices.DeleteFunc(slices.Clone(t), func(c Column[T]) bool {
		return c.Optional && !slices.ContainsFunc(rows, func(row T) bool { return c.field(row) != "" })
	})
}

// cells is a column's heading, and then its cell in each row.
type cells []styled.Line

func (c Column[T]) cells(rows []T) cells {
	all := cells{styled.Faint.Text(strings.ToUpper(strings.ReplaceAll(c.Name, "_", " ")))}
	for _, row := range rows {
		all = append(all, c.Cell(row))
	}
	return all
}

func (c cells) empty() bool {
	return !slices.ContainsFunc(c[1:], func(cell styled.Line) bool { return len(cell) > 0 })
}

func (c cells) width() (width int) {
	for _, cell := range c {
		width = max(width, cell.Width())
	}
	return width
}

// tiers deals columns onto the lines of a row. The last, which is often prose, may do with a third of a line.
func (w Width) tiers(columns []cells) (tiers [][]cells) {
	used := 0
	for i, column := range columns {
		needs := column.width()
		if i == len(columns)-1 {
			needs = min(needs, int(w)/3)
		}
		if i == 0 || used+needs > int(w) {
			tiers, used = append(tiers, nil), min(i, 1)*gap
		}
		tiers[len(tiers)-1], used = append(tiers[len(tiers)-1], column), used+needs+gap
	}
	return tiers
}

func aligned(columns []cells) []styled.Line {
	rows := make([][]styled.Line, len(columns[0]))
	for _, column := range columns {
		for i, cell := range column {
			if len(cell) == 0 {
				cell = styled.Faint.Text("-")
			}
			rows[i] = append(rows[i], cell)
		}
	}
	return Align(rows)
}

// CSV returns rows under a line of column names.
func (t Table[T]) CSV(rows []T) ([]byte, error) {
	records := make([][]string, 1+len(rows))
	for _, column := range t.columnsFor(rows) {
		records[0] = append(records[0], column.Name)
		for i, row := range rows {
			records[i+1] = append(records[i+1], column.field(row))
		}
	}
	var b bytes.Buffer
	err := csv.NewWriter(&b).WriteAll(records)
	return b.Bytes(), err
}

// field puts an apostrophe before text that a spreadsheet would run as a formula.
func (c Column[T]) field(row T) string {
	var text string
	if c.Exact != nil {
		text = styled.Plain.Text(c.Exact(row)).String()
	} else {
		text = c.Cell(row).String()
	}
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t") == 0 {
		return "'" + text
	}
	return text
}

// Align joins the cells of each row, so that the columns line up.
func Align(rows [][]styled.Line) []styled.Line {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cell.Width())
		}
	}
	lines := make([]styled.Line, len(rows))
	for r, row := range rows {
		start := 0
		for i, cell := range row {
			if len(cell) > 0 {
				lines[r] = styled.Join(lines[r].Pad(start), cell)
			}
			start += widths[i] + gap
		}
	}
	return lines
}
