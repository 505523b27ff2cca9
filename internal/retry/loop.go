// Package retry owns trying again: the attempt loop, its backoff and its budget.
package retry

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

// Verdict is what an attempt asks of the loop.
type Verdict uint8

const (
	// Stop ends the loop.
	Stop Verdict = iota
	// Again uses one of the extra attempts and one retry from the budget.
	Again
	// AgainFree uses one of the extra attempts but no budget.
	AgainFree
	// Redo repeats at once and uses nothing, because the attempt never began. The attempt itself
	// must bound how often it says so.
	Redo
)

// Loop is how an operation is tried again.
type Loop struct {
	Extra    int           // attempts after the first
	Min, Max time.Duration // the pause between attempts doubles from Min to Max
	Budget   *Budget
}

// Run calls attempt until it says Stop, the attempts or the budget run out, or ctx ends.
func (l Loop) Run(ctx context.Context, attempt func() Verdict) {
	l.Budget.Earn()
	for retries := 0; ; {
		verdict := attempt()
		if verdict == Stop || ctx.Err() != nil {
			return
		}
		if verdict == Redo {
			continue
		}
		if retries >= l.Extra || verdict == Again && !l.Budget.Spend(clock.Now()) {
			return
		}
		if !Sleep(ctx, Jitter(Grow(l.Min, l.Max, retries))) {
			return
		}
		retries++
	}
}

// Grow returns low doubled n times, but no more than high.
func Grow(low, high time.Duration, n int) time.Duration {
	if low <= 0 || high <= low {
		return low
	}
	if n >= 62 || low > high>>n {
		return high
	}
	return low << n
}

// Jitter returns a random duration within 20% of d.
func Jitter(d time.Duration) time.Duration {
	return time.Duration(float64(d) * (0.8 + 0.4*rand.Float64()))
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return ctx.Err() == nil
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
