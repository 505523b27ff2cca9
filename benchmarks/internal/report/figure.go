package report

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

// Machine describes where the figures come from.
func Machine() string {
	return fmt.Sprintf("%s, %s/%s, %d cores", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
}

// Median returns the median of one figure over the rounds, of which there is at least one.
func Median[R any, F ~int64 | ~float64](rounds []R, figure func(R) F) F {
	values := make([]F, len(rounds))
	for i, round := range rounds {
		values[i] = figure(round)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// Count writes a whole number with commas.
func Count[N ~int | ~int64 | ~float64](n N) string {
	return humanize.Comma(int64(math.Round(float64(n))))
}

// Duration writes d with about three digits.
func Duration(d time.Duration) string {
	value, units := float64(d), []string{"ns", "µs", "ms", "s"}
	for math.Abs(value) >= 999.5 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", value, units[0])
}

// Ratio writes a as a multiple of b.
func Ratio[N ~int | ~int64 | ~float64](a, b N) string {
	if b == 0 {
		return ""
	}
	return fmt.Sprintf("%.2fx", float64(a)/float64(b))
}

// Verdict writes a target and whether it was met.
func Verdict(target string, met bool) string {
	if met {
		return "met: " + target
	}
	return "**missed**: " + target
}

// MiB writes a size in mebibytes, without the unit.
func MiB(bytes int64) string { return fmt.Sprintf("%.1f", float64(bytes)/(1<<20)) }
