// Command admission times traffic rules around an empty function, beside failsafe-go's equivalent.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"runtime"
	"slices"
	"time"

	"github.com/seawall/seawall/benchmarks/internal/child"
	"github.com/seawall/seawall/benchmarks/internal/closedloop"
	"github.com/seawall/seawall/benchmarks/internal/report"
)

// batch is how many calls share one of the loop's clock reads, which would otherwise be much of the figure.
const batch = 1024

type cost struct{ ns, allocs float64 }

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	rounds := flag.Int("rounds", 5, "rounds of each case")
	duration := flag.Duration("duration", 300*time.Millisecond, "how long a round measures")
	flag.Parse()
	if *rounds < 1 || *duration <= 0 || flag.NArg() > 0 {
		return errors.New("-rounds and -duration must be positive, and there are no arguments; see -help")
	}
	fmt.Printf("## Admission\n\n%s. Medians of %d rounds of %v. On two cores the time is per call of both together.\n\n", report.Machine(), *rounds, *duration)
	all := subjects()
	for i, title := range []string{"One core", "Two cores in parallel"} {
		costs := make([][]cost, len(all))
		for range *rounds {
			for n, s := range all {
				c, err := measure(s, i+1, *duration)
				if err != nil {
					return fmt.Errorf("%s: %w", s.title, err)
				}
				costs[n] = append(costs[n], c)
			}
		}
		printTable(title, all, costs)
	}
	return nil
}

func measure(s subject, cores int, d time.Duration) (cost, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	call, stop, err := s.start()
	if err != nil {
		return cost{}, err
	}
	defer stop()
	callers := slices.Repeat([]closedloop.Caller{closedloop.Repeat(func(int) (err error) {
		for i := 0; i < batch && err == nil; i++ {
			err = call(i)
		}
		return err
	})}, cores)
	if _, err := closedloop.Run(callers, d/5); err != nil {
		return cost{}, err
	}
	runtime.GC() // so that no subject pays for the garbage of the one before
	before := child.Mallocs()
	result, err := closedloop.Run(callers, d)
	return cost{ns: 1e9 / result.Rate / batch, allocs: float64(child.Mallocs()-before) / float64(result.Calls*batch)}, err
}

// printTable compares each subject with the first.
func printTable(title string, all []subject, costs [][]cost) {
	table := report.NewTable(title, "", "ns a call", "Allocations", "Time / failsafe-go", "Target")
	nanoseconds := func(c cost) float64 { return c.ns }
	peer := report.Median(costs[0], nanoseconds)
	for n, s := range all {
		ns, allocs := report.Median(costs[n], nanoseconds), report.Median(costs[n], func(c cost) float64 { return c.allocs })
		verdict := ""
		if s.share > 0 {
			verdict = report.Verdict(fmt.Sprintf("at most %.2fx", s.share), ns <= s.share*peer) + "; " + report.Verdict("no allocation", allocs < 0.005)
		}
		table.Add(s.title, report.Count(ns), fmt.Sprintf("%.2f", allocs), fmt.Sprintf("%.3fx", ns/peer), verdict)
	}
	table.Print()
}
