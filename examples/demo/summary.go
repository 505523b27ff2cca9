package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/seawall/seawall/rpc"
)

// The summary only ever adds lines, so it reads the same in a terminal and in a file.
// Package color leaves its codes out of the file.

func printOpening(method rpc.MethodStatus) {
	fmt.Printf("A consumer calls %s %d times a second. It has no error\n", method.Method, callsPerSecond)
	fmt.Print("handling of its own, only this policy from the contract:\n\n")
	var keys []string
	var script string
	for _, value := range method.Policy {
		switch {
		case value.Key == "injection":
			script = value.Value
		case value.Layer != "default" && value.Key != "idempotent": // readonly implies that
			keys = append(keys, strings.TrimSuffix(value.Key+"="+value.Value, "=on"))
		}
	}
	color.Cyan("   %s\n   injection='%s'\n\n", strings.Join(keys, " "), script)
	fmt.Println("Each row counts who answered: provider process A, B or C, or the Lua script.")
}

func printTitle(n int, title string) {
	color.New(color.Bold).Printf("\n%d. %s\n", n, title)
	color.New(color.Faint).Printf("%8s %7s%7s%7s%8s%8s%9s%9s   %s\n",
		"time", "A", "B", "C", "Lua", "lost", "retried", "slowest", "breaker")
}

func printRow(at time.Duration, row tally, breaker string) {
	line := fmt.Sprintf("%7.1fs ", at.Seconds())
	for _, name := range providerNames() {
		line += cell(row.by[name], 7, color.FgGreen)
	}
	line += cell(row.fallback, 8, color.FgYellow) + cell(row.lost, 8, color.FgRed) + cell(row.retried, 9, color.FgCyan)
	if breaker != "closed" {
		breaker = color.YellowString(breaker)
	}
	fmt.Fprintf(color.Output, "%s%7dms   %s\n", line, row.slowest.Milliseconds(), breaker)
}

func cell(n, width int, tint color.Attribute) string {
	if n == 0 {
		return color.New(color.Faint).Sprintf("%*s", width, "-")
	}
	return color.New(tint).Sprintf("%*d", width, n)
}

func printVerdict(text string, holds bool) {
	if holds {
		color.Green("   ok: %s", text)
	} else {
		color.Red("   FAILED: %s", text)
	}
}

func printClosing(total tally) {
	color.New(color.Bold).Printf("\n%d calls: %d answered by providers, %d by the Lua fallback, %d lost.\n",
		total.calls, total.calls-total.fallback-total.lost, total.fallback, total.lost)
}
