// Command growth shows how Seawall's costs change with the number of providers, rules and connections, and with time.
package main

import (
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/seawall/seawall/benchmarks/internal/child"
	"github.com/seawall/seawall/benchmarks/internal/report"
)

type settings struct {
	rounds      int
	duration    time.Duration
	connections int
}

type part struct {
	name string
	run  func(settings) error
}

func main() { child.Main(run, new(Providers), new(Consumer), new(Reader)) }

func run() error {
	var s settings
	parts := report.Choice("parts", []part{
		{"providers", settings.providers}, {"rules", settings.rules}, {"shortcuts", settings.shortcuts}, {"idle", settings.idle},
		{"stream", settings.stream},
	}, func(p part) string { return p.name }, nil)
	flag.IntVar(&s.rounds, "rounds", 3, "rounds of each case")
	flag.DurationVar(&s.duration, "duration", time.Second, "how long a round measures")
	flag.IntVar(&s.connections, "connections", 10_000, "how many idle connections to open")
	soak := flag.Duration("soak", 0, "instead, run a mixed load for this long while providers restart")
	flag.Parse()
	if s.rounds < 1 || s.duration <= 0 || s.connections < 1 || *soak < 0 || flag.NArg() > 0 {
		return errors.New("counts and durations must be positive, and there are no arguments; see -help")
	}
	fmt.Printf("## Growth\n\n%s.\n", report.Machine())
	if *soak > 0 {
		fmt.Println()
		return runSoak(*soak)
	}
	fmt.Printf("Medians of %d rounds of %v, with 64 B messages. Each call's time includes one clock read.\n\n", s.rounds, s.duration)
	var failures error
	for _, p := range *parts {
		failures = errors.Join(failures, p.run(s))
	}
	return failures
}
