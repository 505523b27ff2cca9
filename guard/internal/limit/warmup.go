package limit

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

const (
	coldFactor = 3
	warmSteps  = 32
)

// WarmUp raises a limit from a third of its count to all of it, over a span of busy time, and lowers
// it again at the same pace while traffic stays under that third.
type WarmUp struct {
	count  int64
	period time.Duration
	span   time.Duration

	limit atomic.Int64
	due   atomic.Int64 // the clock.Time of the next step
	calls atomic.Int64 // since the last step

	mu      sync.Mutex
	stepped clock.Time
	covered clock.Time // until when the calls so far would have kept a cold resource busy
	warmth  time.Duration
}

// NewWarmUp returns a cold limit.
func NewWarmUp(now clock.Time, count int64, period, span time.Duration) *WarmUp {
	w := &WarmUp{count: count, period: period, span: span, stepped: now}
	w.limit.Store(w.cold())
	return w
}

// Count records an admitted call.
func (w *WarmUp) Count() { w.calls.Add(1) }

// Limit returns how many calls a period may hold now, and whether that may just have changed.
func (w *WarmUp) Limit(now clock.Time) (count int64, stepped bool) {
	if stepped = int64(now) >= w.due.Load() && w.count > 0; stepped {
		w.step(now)
	}
	return w.limit.Load(), stepped
}

func (w *WarmUp) cold() int64 { return (w.count + coldFactor - 1) / coldFactor }

func (w *WarmUp) step(now clock.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if int64(now) < w.due.Load() {
		return
	}
	step := w.span / warmSteps
	work := float64(w.calls.Swap(0)) / float64(w.cold()) * float64(w.period)
	ahead := max(0, w.covered.Sub(w.stepped))
	ahead = time.Duration(min(float64(ahead)+work, float64(w.period+step)))
	elapsed := now.Sub(w.stepped)
	busy := min(elapsed, ahead)
	w.covered, w.stepped = w.stepped.Add(ahead), now
	w.warmth = max(0, min(w.span, w.warmth+busy)-(elapsed-busy))
	w.limit.Store(w.cold() + int64(float64(w.count-w.cold())*(float64(w.warmth)/float64(w.span))))
	w.due.Store(int64(now.Add(step)))
}
