package limit

import (
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

// How late a caller may be and still get the turn it missed. Timers fire late by more than a fast
// rate's interval, so without this a caller in a loop would never reach the rate.
const maxCatchUp = 10 * time.Millisecond

// Pacer gives out turns that are evenly spaced. The zero value is unused.
type Pacer struct {
	next atomic.Int64 // the clock.Time of the first free turn
}

// Interval returns the spacing of count turns in a period, rounded up. Count is positive.
func Interval(count int64, period time.Duration) time.Duration {
	return (period-1)/time.Duration(count) + 1
}

// Backlog returns how long a call would wait for its turn.
func (p *Pacer) Backlog(now clock.Time) time.Duration {
	return max(0, clock.Time(p.next.Load()).Sub(now))
}

// Reserve takes the next turn if it comes within patience. It returns the turn either way.
func (p *Pacer) Reserve(now clock.Time, interval, period, patience time.Duration) (clock.Time, bool) {
	// Whole intervals, and at most 4% of a period, keep any one period within its 5%.
	catchUp := min(maxCatchUp, period/25).Truncate(interval)
	for {
		next := p.next.Load()
		turn := clock.Time(next)
		if now.Sub(turn) > catchUp {
			turn = now
		}
		if turn.Sub(now) > patience {
			return turn, false
		}
		if p.next.CompareAndSwap(next, int64(turn.Add(interval))) {
			return turn, true
		}
	}
}

// Cancel frees a turn, unless a later one was given out: those callers already sleep until theirs.
func (p *Pacer) Cancel(turn clock.Time, interval time.Duration) {
	p.next.CompareAndSwap(int64(turn.Add(interval)), int64(turn))
}
