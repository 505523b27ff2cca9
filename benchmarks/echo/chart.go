package main

import (
	"errors"
	"fmt"
	"html"
	"os"
	"slices"
	"strings"

	"github.com/seawall/seawall/benchmarks/internal/report"
)

const (
	panelWidth = 400
	labelWidth = 110
	longestBar = 210
	rowHeight  = 22
	headHeight = 40
)

// writeChart draws a panel for each headline workload, two abreast, each to its own scale.
// The background is clear, and the mid-tone colours stand out from both white and black.
func writeChart(path string, comparisons []comparison, contenders []framework) error {
	comparisons = slices.DeleteFunc(slices.Clone(comparisons), func(c comparison) bool { return !c.Headline })
	if len(comparisons) == 0 {
		return errors.New("-chart: none of the chosen workloads is charted; add 64x64, for example")
	}
	panelHeight := 44 + rowHeight*len(contenders)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="system-ui, sans-serif" font-size="13" fill="#737b85">`+"\n"+
		"<title>%[3]s</title>\n"+`<text x="8" y="20" font-size="15">%[3]s</text>`+"\n",
		2*panelWidth, headHeight+panelHeight*((len(comparisons)+1)/2), "Calls a second; longer is better ("+report.Machine()+")")
	for n, c := range comparisons {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n"+`<text y="14" font-weight="600" font-size="14">%s</text>`+"\n",
			8+n%2*panelWidth, headHeight+n/2*panelHeight, html.EscapeString(c.Title))
		best := 1.0
		for _, result := range c.results {
			best = max(best, result.rate)
		}
		for i, f := range contenders {
			result, ok := c.results[f.name]
			figure, colour := "failed", "#8c959f"
			if ok {
				figure = report.Count(result.rate)
			}
			if strings.HasPrefix(f.title, "Seawall") {
				colour = "#1f86d6"
			}
			y, length := 24+i*rowHeight, longestBar*result.rate/best
			fmt.Fprintf(&svg, `<text y="%[1]d">%[2]s</text><rect x="%[3]d" y="%[4]d" width="%.1[5]f" height="16" rx="2" fill="%[6]s"/>`+
				`<text x="%.1[7]f" y="%[1]d">%[8]s</text>`+"\n",
				y+13, html.EscapeString(f.title), labelWidth, y, length, colour, labelWidth+length+6, figure)
		}
		svg.WriteString("</g>\n")
	}
	svg.WriteString("</svg>\n")
	return os.WriteFile(path, []byte(svg.String()), 0o644)
}
