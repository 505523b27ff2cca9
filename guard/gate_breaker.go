package guard

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

// The time of the last success is kept only this finely, so that few calls write it.
const successGrain = clock.Time(time.Millisecond)

type breakerGate struct {
	breaker   Breaker
	succeeded atomic.Int64 // a clock.Time
}

func (b *breakerGate) check(now clock.Time, t terms) (time.Duration, bool) {
	if !b.breaker.refuses(now, &t.policy.Breaker) {
		return 0, true
	}
	if b.breaker.State() != Open {
		return 0, false
	}
	return clock.Time(b.breaker.wake.Load()).Sub(now), false
}

func (b *breakerGate) take(_ context.Context, now clock.Time, t terms) (ticket, time.Duration, bool) {
	pass, ok := b.breaker.Allow(now, &t.policy.Breaker)
	return ticket(pass.phase), 0, ok
}

func (b *breakerGate) undo(pass ticket, t terms) {
	b.breaker.Done(Pass{phase(pass)}, clock.Now(), Ignored, &t.policy.Breaker)
}

func (c *clause) slow(latency time.Duration) bool {
	return c.policy.Breaker.Slow > 0 && latency > c.policy.Breaker.Slow
}

// succeededMany books n successes between two times, which are at most a tick of the window apart.
func (b *breakerGate) succeededMany(pass Pass, t terms, n int64, from, until clock.Time) {
	now, cfg := clock.Now(), &t.policy.Breaker
	b.succeeded.Store(max(b.succeeded.Load(), int64(min(now, until))))
	if w := b.breaker.windowFor(pass.phase, cfg); w.phase == pass.phase && now/w.tick-from/w.tick < windowTicks {
		w.successes.add(uint32(from/w.tick), uint64(n))
	}
}

func (b *breakerGate) finish(pass ticket, t terms, e ending) {
	cfg, succeeded := &t.policy.Breaker, clock.Time(b.succeeded.Load())
	switch {
	case t.slow(e.latency):
		e.outcome = Failure
	case e.impatient && e.now.Sub(succeeded) < e.latency:
		e.outcome = Ignored // others got answers meanwhile
	case e.outcome == Success && e.now-succeeded >= successGrain:
		b.succeeded.Store(int64(e.now))
	}
	b.breaker.Done(Pass{phase(pass)}, e.now, e.outcome, cfg)
}
