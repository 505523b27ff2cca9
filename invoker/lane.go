package invoker

import (
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

// Calls avoid a provider for this long after it refused one as overloaded.
const refusalMemory = 100 * time.Millisecond

// A lane is how one provider has been doing on one method. Methods are kept apart because their
// latencies differ. Its fields are updated without a lock: a lost update costs only a little accuracy.
type lane struct {
	health *health

	inFlight atomic.Int32
	progress atomic.Int64 // a clock.Time: the last answer, or when it stopped being idle
	previous atomic.Int64 // the last latency
	latency  atomic.Int64 // the lesser of the last two, so that one outlier changes nothing

	failures  atomic.Int32 // a moving share of attempts, out of wholeShare
	habit     atomic.Int32 // the same over more attempts, times habitScale: a lucky run does not make a peer look good
	failing   atomic.Bool  // the last attempt failed
	refusedAt atomic.Int64
	strikes   atomic.Int32 // slow flights in a row
	struckAt  atomic.Int64
	badSlot   atomic.Int32 // the hash slot of the last attempt that failed or was slow
}

const wholeShare, habitScale = 1 << 10, 64

func (l *lane) start(now clock.Time) {
	if l.inFlight.Add(1) == 1 {
		l.progress.Store(int64(now))
	}
}

func (l *lane) noteLatency(took time.Duration) {
	l.latency.Store(min(int64(took), l.previous.Swap(int64(took))))
}

// load is the calls in flight with one more, weighted by lag.
func (l *lane) load(now clock.Time, usual time.Duration) float64 {
	return float64(l.inFlight.Load()+1) * l.lag(now, usual)
}

// lag is how much slower than usual the provider is. Up to twice the usual counts as 1. A provider
// that has stopped answering lags more by the moment, long before any call on it times out.
func (l *lane) lag(now clock.Time, usual time.Duration) float64 {
	n, quiet := l.inFlight.Load(), now.Sub(clock.Time(l.progress.Load()))
	slowness := time.Duration(l.latency.Load())
	if n > 0 {
		slowness = max(slowness, quiet)
	} else if quiet > min(10*slowness, time.Second) {
		slowness = 0 // old news: only a call can show whether it still holds
	}
	return max(1, float64(slowness)/float64(2*usual+time.Millisecond))
}

// backedUp reports whether calls are waiting on a provider that lags. One that is idle now is not
// blamed for a pause that has passed.
func (l *lane) backedUp(now clock.Time, usual time.Duration) bool {
	return l.inFlight.Load() > 0 && l.lag(now, usual) >= 1.5
}

func (l *lane) refusing(now clock.Time) bool {
	return now.Sub(clock.Time(l.refusedAt.Load())) < refusalMemory
}

// mayAttract reports whether the provider may take other providers' turns. One that fails or
// refuses at once has few calls in flight, which must not count in its favour.
func (l *lane) mayAttract(now clock.Time) bool {
	return !l.failing.Load() && !l.refusing(now) && l.health.share(now) == 1
}
