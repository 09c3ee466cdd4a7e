package view

import (
	"bytes"
	"encoding/csv"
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
}

// Lines returns rows aligned under a heading, or nothing if there are none. On a
// terminal the last column is cut to fit, if that leaves enough of it to read.
func (t Table[T]) Lines(rows []T, w Width) []styled.Line {
	if len(rows) == 0 {
		return nil
	}
	cells := make([][]styled.Line, 1+len(rows))
	for _, column := range t {
		if column.Cell == nil {
			continue
		}
		cells[0] = append(cells[0], styled.Faint.Text(strings.ToUpper(strings.ReplaceAll(column.Name, "_", " "))))
		for i, row := range rows {
			cell := column.Cell(row)
			if len(cell) == 0 {
				cell = styled.Faint.Text("-")
			}
			cells[i+1] = append(cells[i+1], cell)
		}
	}
	lines := Align(cells)
	if int(w) > lines[0].Width() {
		for i, line := range lines {
			lines[i] = line.Fit(int(w))
		}
	}
	return lines
}

// CSV returns rows under a line of column names.
func (t Table[T]) CSV(rows []T) ([]byte, error) {
	records := make([][]string, 1+len(rows))
	for _, column := range t {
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
	const gap = 2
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
