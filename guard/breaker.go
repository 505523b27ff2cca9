package guard

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
	"github.com/seawall/seawall/internal/retry"
	"github.com/seawall/seawall/strategy"
)

// BreakerState is where a [Breaker] stands.
type BreakerState uint8

// A closed breaker admits every call, an open one none, and a half-open one has a probe in flight.
const (
	Closed BreakerState = iota
	Open
	HalfOpen
)

// String returns "closed", "open" or "half-open".
func (s BreakerState) String() string { return [...]string{"closed", "open", "half-open"}[s] }

// Outcome is how a call ended, as a breaker sees it.
type Outcome uint8

// Ignored is for a call that says nothing of the callee's health, such as one that was cancelled or
// refused later. It frees a probe without judging.
const (
	Success Outcome = iota
	Failure
	Ignored
)

// phase is a state and, above it, a count of transitions, so that no phase ever recurs.
type phase uint64

const stateBits = 2

func (p phase) state() BreakerState { return BreakerState(p & (1<<stateBits - 1)) }

// Pass is a breaker's leave for one call, to be handed back to [Breaker.Done].
type Pass struct{ phase phase }

// Probe reports whether this call decides if the breaker closes.
func (p Pass) Probe() bool { return p.phase.state() == HalfOpen }

// A probe that hangs this long is given up, or it would keep the breaker shut for good.
const probePatience = time.Minute

// Breaker is the state machine behind a method's policy, a rule's policy and a provider's ejection.
// The zero value is closed. Allow and Done on a closed breaker take no lock.
type Breaker struct {
	// OnChange, if set before first use, is told of each transition, in order. Of the breaker's
	// methods it may call only State and Due.
	OnChange func(from, to BreakerState)

	phase  atomic.Uint64
	wake   atomic.Int64 // unless closed, the clock.Time of the next probe
	window atomic.Pointer[outcomeWindow]

	mu           sync.Mutex // held for transitions
	failedProbes int
}

// State returns the state that calls have led to; a mode of [strategy.BreakerOpen] does not show in it.
func (b *Breaker) State() BreakerState { return b.current().state() }

// Due reports whether the breaker is open and the next Allow would give the probe.
func (b *Breaker) Due(now clock.Time) bool {
	return b.State() != Closed && int64(now) >= b.wake.Load()
}

// Allow reports whether a call may start. If so, Done must follow.
func (b *Breaker) Allow(now clock.Time, cfg *strategy.Breaker) (Pass, bool) {
	if p := b.current(); p.state() == Closed {
		return Pass{p}, cfg.Mode != strategy.BreakerOpen
	}
	if b.refuses(now, cfg) {
		return Pass{}, false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.State() == Closed:
	case cfg.Mode == strategy.BreakerClosed:
		b.close()
	case b.Due(now):
		b.wake.Store(int64(now.Add(max(probePatience, cfg.Sleep.Max))))
		b.move(HalfOpen)
	default:
		return Pass{}, false
	}
	return Pass{b.current()}, true
}

// Done records how a call ended. A call that began before the last transition is ignored.
// With a cfg.Volume of zero, only Trip opens the breaker.
func (b *Breaker) Done(p Pass, now clock.Time, o Outcome, cfg *strategy.Breaker) {
	switch {
	case p.phase != b.current():
	case p.Probe():
		b.judge(p, now, o, cfg)
	case o == Ignored || cfg.Volume == 0 || cfg.Mode != strategy.BreakerAuto:
	case b.windowFor(p.phase, cfg).record(now, o == Failure, cfg):
		b.trip(p.phase, now, cfg)
	}
}

// Trip opens a closed breaker, and reports whether it did.
func (b *Breaker) Trip(now clock.Time, cfg *strategy.Breaker) bool {
	p := b.current()
	return p.state() == Closed && cfg.Mode != strategy.BreakerClosed && b.trip(p, now, cfg)
}

func (b *Breaker) current() phase { return phase(b.phase.Load()) }

// refuses reports whether Allow would say no, without taking the probe.
func (b *Breaker) refuses(now clock.Time, cfg *strategy.Breaker) bool {
	if cfg.Mode != strategy.BreakerAuto {
		return cfg.Mode == strategy.BreakerOpen
	}
	return b.State() != Closed && int64(now) < b.wake.Load()
}

// windowFor returns the window of a closed phase; each such phase starts with an empty one.
func (b *Breaker) windowFor(p phase, cfg *strategy.Breaker) *outcomeWindow {
	for {
		w := b.window.Load()
		if w != nil && (w.phase > p || w.phase == p && w.span == cfg.Window) {
			return w
		}
		if fresh := newOutcomeWindow(p, cfg.Window); b.window.CompareAndSwap(w, fresh) {
			return fresh
		}
	}
}

func (b *Breaker) trip(from phase, now clock.Time, cfg *strategy.Breaker) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.current() != from {
		return false
	}
	b.open(now.Add(cfg.Sleep.Min))
	return true
}

func (b *Breaker) judge(p Pass, now clock.Time, o Outcome, cfg *strategy.Breaker) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.current() != p.phase {
		return
	}
	switch o {
	case Success:
		b.close()
	case Failure:
		b.failedProbes++
		b.open(now.Add(retry.Grow(cfg.Sleep.Min, cfg.Sleep.Max, b.failedProbes)))
	case Ignored:
		b.open(now)
	}
}

func (b *Breaker) open(until clock.Time) {
	b.wake.Store(int64(until))
	b.move(Open)
}

func (b *Breaker) close() {
	b.failedProbes = 0
	b.move(Closed)
}

func (b *Breaker) move(to BreakerState) {
	from := b.current()
	b.phase.Store(uint64(from>>stateBits+1)<<stateBits | uint64(to))
	if b.OnChange != nil && from.state() != to {
		b.OnChange(from.state(), to)
	}
}
