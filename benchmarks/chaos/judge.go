package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seawall/seawall/benchmarks/internal/report"
)

// findings are a scenario's own figures, and its targets. Targets are shown only for Seawall.
type findings struct {
	figures []figure
	targets []target
}

type figure struct{ name, value string }

type target struct {
	text string
	met  bool
}

// failureTarget allows a stack that cannot repeat calls to fail this many, and one that can, none.
func (t *trial) failureTarget(allowed int) target {
	failed := count(t.after, call.failed)
	if t.stack.repeats || allowed == 0 {
		return target{"0 failed", failed == 0}
	}
	return target{fmt.Sprintf("at most %d failed", allowed), failed <= allowed}
}

func (t *trial) onceTarget() target {
	return target{"none ran twice", count(t.after, call.ranTwice) == 0}
}

func judgeKilled(t *trial) findings {
	// A call that no ledger has was still on its way to the victim, if it began before that had gone.
	inFlight := func(c call) bool {
		reached := slices.Contains(c.ranOn, victim)
		return reached && !c.answered(victim) || len(c.ranOn) == 0 && c.began <= t.mark
	}
	f := findings{figures: []figure{{"In flight on it", report.Count(count(t.after, inFlight))}}}
	if t.stack.repeats {
		f.targets = []target{t.failureTarget(0)}
		return f
	}
	others := count(t.after, func(c call) bool { return c.failed() && !inFlight(c) })
	f.targets = []target{{"only those in flight failed", others == 0}, t.onceTarget()}
	return f
}

func judgeFrozen(t *trial) findings {
	healthy, p99 := quantile(t.healthy, 0.99, call.latency), quantile(t.after, 0.99, call.latency)
	return findings{
		figures: []figure{{"p99 / healthy", report.Ratio(p99, healthy)}},
		targets: []target{t.failureTarget(8), {"p99 within 2x", p99 <= 2*healthy}},
	}
}

func judgeSlowed(t *trial) findings {
	allowed := 25
	if t.stack.hedges {
		allowed = 0
	}
	bad := count(t.after, func(c call) bool { return c.slow() || c.failed() })
	return findings{targets: []target{{fmt.Sprintf("at most %d over 100 ms", allowed), bad <= allowed}}}
}

func judgeFailing(t *trial) findings { return findings{targets: []target{t.failureTarget(15)}} }

// perSecond counts the matching calls that ended in each second from a time on.
func perSecond(calls []call, from, length time.Duration, is func(call) bool) []float64 {
	counts := make([]float64, length/time.Second)
	for _, c := range calls {
		if second := int((c.ended - from) / time.Second); c.ended >= from && second < len(counts) && is(c) {
			counts[second]++
		}
	}
	return counts
}

func percentages(counts []float64, whole float64) string {
	var cells []string
	for _, n := range counts {
		cells = append(cells, report.Count(100*n/whole))
	}
	return strings.Join(cells, " ")
}

func judgeHealing(t *trial) findings {
	fair := float64(t.shape.rate) / float64(t.shape.providers)
	answered := perSecond(t.after, t.mark, healTime, func(c call) bool { return c.answered(victim) })
	return findings{
		figures: []figure{{"% of its share, each second after healing", percentages(answered, fair)}},
		targets: []target{{"most of its share back in 10 s", answered[len(answered)-1] > fair/2}},
	}
}

func judgeRolling(t *trial) findings {
	return findings{targets: []target{t.failureTarget(0), t.onceTarget()}}
}

func judgeConsul(t *trial) findings {
	first := slices.IndexFunc(t.after, func(c call) bool { return c.answered(t.shape.providers) })
	wait, soon := "never", false
	if first >= 0 {
		took := t.after[first].ended - t.mark
		wait, soon = report.Duration(took), took <= 5*time.Second
	}
	return findings{
		figures: []figure{{"A new provider's first call", wait}},
		targets: []target{t.failureTarget(0), {"called within 5 s", soon}},
	}
}

func (t *trial) attemptsPerCall() float64 {
	attempts := 0
	for _, c := range t.after {
		attempts += max(c.attempts, len(c.ranOn))
	}
	return float64(attempts) / float64(len(t.after))
}

func judgeAttempts(t *trial) findings {
	return findings{targets: []target{{"attempts under 1.2x calls", t.attemptsPerCall() < 1.2}}}
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// judgeOverload also looks at the last third alone: a fleet that collapses still does well in its first second.
func judgeOverload(t *trial) findings {
	whole := capacity * float64(t.shape.providers)
	good := perSecond(t.after, 0, t.length, func(c call) bool { return !c.failed() && c.latency() <= timeout })
	third := len(good) / 3
	var live []float64
	var lives, residents []string
	for second, m := range t.memory {
		live = append(live, float64(m.Heap+m.Stacks))
		if (second+1)%third == 0 {
			lives, residents = append(lives, report.MiB(m.Heap+m.Stacks)), append(residents, report.MiB(m.RSS))
		}
	}
	return findings{
		figures: []figure{
			{"Goodput / capacity", fmt.Sprintf("%.0f%%", 100*mean(good)/whole)},
			{"% each second", percentages(good, whole)},
			{"Providers' heap and stacks at each third, MiB", strings.Join(lives, " ")},
			{"RSS", strings.Join(residents, " ")},
		},
		targets: []target{
			{"goodput above 90%", min(mean(good), mean(good[2*third:])) > 0.9*whole},
			{"memory flat (last third within 10% of the second)", mean(live[2*third:]) <= 1.1*mean(live[third:2*third])},
		},
	}
}
