// Package limit owns the arithmetic of rates: the sliding window, the paced queue, warm-up, and the
// meter that one resource keeps for another's rule.
package limit

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

const (
	batchesPerPeriod = 25
	// A changing limit can leave many small batches; past this many, the oldest are merged.
	maxBatches = 32
)

type batch struct {
	opened clock.Time
	size   int64
}

// Window admits count calls in each period. It issues tokens in batches of count/25+1, and opens a
// batch only when the last is used up and the batches of the last period leave room. So a stretch
// of one period admits count calls plus the leftover of one batch, which is at most 4%.
//
// The limit is an argument, and may change between calls. The zero value is unused.
type Window struct {
	closed atomic.Int64 // the clock.Time before which there is no room for another

	mu      sync.Mutex
	batches []batch // oldest first

	left atomic.Int64 // tokens of the newest batch
	_    [56]byte     // every call writes left, so it ends the struct on a cache line of its own
}

// Check reports whether Take may succeed, and otherwise how long until it can. It spends nothing.
func (w *Window) Check(now clock.Time) (time.Duration, bool) {
	wait := clock.Time(w.closed.Load()).Sub(now)
	return wait, wait <= 0 || w.left.Load() > 0
}

// Take spends a token, or says how long until there is one.
func (w *Window) Take(now clock.Time, count int64, period time.Duration) (time.Duration, bool) {
	if Decrement(&w.left) {
		return 0, true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if Decrement(&w.left) {
		return 0, true
	}
	room := count - w.expire(now, period)
	size := min(room, count/batchesPerPeriod+1)
	if size > 0 {
		w.open(batch{now, size})
	}
	next := now
	switch {
	case len(w.batches) == 0:
		next = now.Add(period)
	case size == room:
		next = w.batches[0].opened.Add(period)
	}
	w.closed.Store(int64(next))
	if size <= 0 {
		return next.Sub(now), false
	}
	w.left.Add(size - 1)
	return 0, true
}

// Refund returns a token that was just taken. A batch that becomes whole again is withdrawn, or its
// tokens would outlive its place in the window.
func (w *Window) Refund() {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := len(w.batches) - 1
	if last < 0 {
		return
	}
	size := w.batches[last].size
	for left := w.left.Add(1); left >= size; left = w.left.Load() {
		if w.left.CompareAndSwap(left, left-size) {
			w.batches = w.batches[:last]
			w.closed.Store(0)
			return
		}
	}
}

// Spare returns how many tokens may be withdrawn at a time, in all, for a period to stay within 5%.
func Spare(count int64) int64 { return count / 100 }

// Withdraw takes n tokens to be spent later, if the open batch has that many.
func (w *Window) Withdraw(n int64) bool { return subtract(&w.left, n) }

// Deposit returns withdrawn tokens that were not spent.
func (w *Window) Deposit(n int64) { w.left.Add(n) }

// Reopen makes Check hopeful again, for when the limit has risen.
func (w *Window) Reopen() { w.closed.Store(0) }

// expire drops the batches of earlier periods and returns the size of the rest.
func (w *Window) expire(now clock.Time, period time.Duration) (issued int64) {
	kept := w.batches[:0]
	for _, b := range w.batches {
		if now.Sub(b.opened) < period {
			kept = append(kept, b)
			issued += b.size
		}
	}
	w.batches = kept
	return issued
}

func (w *Window) open(b batch) {
	if len(w.batches) == maxBatches {
		w.batches[1].size += w.batches[0].size
		w.batches = append(w.batches[:0], w.batches[1:]...)
	}
	w.batches = append(w.batches, b)
}

// Decrement takes one from n if it is positive.
func Decrement(n *atomic.Int64) bool { return subtract(n, 1) }

func subtract(from *atomic.Int64, n int64) bool {
	for {
		have := from.Load()
		if have < n {
			return false
		}
		if from.CompareAndSwap(have, have-n) {
			return true
		}
	}
}
