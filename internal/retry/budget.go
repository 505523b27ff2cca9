package retry

import (
	"sync/atomic"

	"github.com/seawall/seawall/internal/clock"
)

const (
	// A retry or a hedge costs this many calls.
	callsPerRetry = 10
	// Retries that may be spent at once, so that one provider's sudden failure is absorbed.
	reserve = 25
	// Time earns a retry too, for callers with little traffic.
	refillEvery = clock.Time(1e9)
)

// Budget keeps retries and hedges to a tenth of calls plus one a second, beyond a reserve.
// The zero value is full.
type Budget struct {
	debt     atomic.Int64 // in calls
	refilled atomic.Int64 // a clock.Time
}

// Earn counts a call. It writes nothing while the budget is full, which is the usual state.
func (b *Budget) Earn() { b.repay(1) }

// Spend takes one retry, and reports whether there was one.
func (b *Budget) Spend(now clock.Time) bool {
	last := b.refilled.Load()
	if n := int64((now - clock.Time(last)) / refillEvery); n > 0 && b.refilled.CompareAndSwap(last, int64(now)) {
		b.repay(n * callsPerRetry)
	}
	for {
		debt := b.debt.Load()
		if debt+callsPerRetry > reserve*callsPerRetry {
			return false
		}
		if b.debt.CompareAndSwap(debt, debt+callsPerRetry) {
			return true
		}
	}
}

func (b *Budget) repay(calls int64) {
	for {
		debt := b.debt.Load()
		if debt == 0 || b.debt.CompareAndSwap(debt, max(0, debt-calls)) {
			return
		}
	}
}
