// Package report prints the benchmarks' figures as Markdown.
package report

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Table is a Markdown table under a heading, padded so that it also reads well in a terminal.
type Table struct {
	title string
	rows  [][]string
}

// NewTable returns a table with these columns and no rows.
func NewTable(title string, columns ...string) *Table {
	return &Table{title: title, rows: [][]string{columns}}
}

// Add appends a row. Missing cells are empty.
func (t *Table) Add(cells ...string) {
	row := make([]string, len(t.rows[0]))
	copy(row, cells)
	t.rows = append(t.rows, row)
}

// Print writes the table to standard output, unless it has no rows.
func (t *Table) Print() {
	if len(t.rows) == 1 {
		return
	}
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	fmt.Printf("### %s\n\n", t.title)
	for n, row := range t.rows {
		for i, cell := range row {
			fmt.Printf("| %-*s ", widths[i], cell)
		}
		fmt.Println("|")
		if n == 0 {
			for _, width := range widths {
				fmt.Print("|", strings.Repeat("-", width+2))
			}
			fmt.Println("|")
		}
	}
	fmt.Println()
}
