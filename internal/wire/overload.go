package wire

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

const (
	// A window lasts this long, and until it has this many samples.
	loadWindow, minSamples = 25 * time.Millisecond, 4
	// A call is admitted if the queue would let it finish in this share of its time.
	timeShare = 0.8
	// This many calls may always be in progress.
	minCalls = 8
	// Quicker calls cannot start a limit, and skip the lock while there is none.
	minSample = time.Millisecond
	// A measured capacity is forgotten this long after its last refusal.
	capacityLife = 5 * time.Second
)

// overload refuses a method's calls when they would queue past their deadline, wherever the queue
// is: for the CPU, a lock or a database. Calls are queueing if the number in progress has doubled
// twice running while throughput (by Little's law, that number over their latency) has not grown.
// A method that is merely slow, or busy, shows no such thing and is never refused.
type overload struct {
	running  atomic.Int32
	capacity atomic.Int64 // calls in 1,000 s while queueing; otherwise zero
	needed   atomic.Int64 // a clock.Time: the last refusal or sign of queueing

	mu        sync.Mutex
	windowEnd clock.Time
	sum       load
	samples   float64
	base      load // what the current load is compared with
	doublings int
	recent    [4]float64 // the last windows' throughput; the best is taken, so chance refuses nothing
}

type load struct{ calls, seconds float64 }

func (l load) throughput() float64 { return l.calls / l.seconds }

// enter returns how many calls are in progress with this one, or -1 to refuse it.
func (o *overload) enter(now, deadline clock.Time) int32 {
	n := o.running.Add(1)
	capacity := o.capacity.Load()
	if capacity == 0 || n <= minCalls || deadline == clock.Never {
		return n
	}
	if float64(n) <= float64(capacity)/1000*deadline.Sub(now).Seconds()*timeShare {
		return n
	}
	if now.Sub(clock.Time(o.needed.Load())) > capacityLife {
		return n
	}
	o.running.Add(-1)
	o.needed.Store(int64(now))
	return -1
}

// leave ends a call that found ahead calls in progress. Only one that was served in full is a sample.
func (o *overload) leave(now clock.Time, took time.Duration, ahead int32, served bool) {
	o.running.Add(-1)
	if !served || took < minSample && o.capacity.Load() == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if now.Sub(o.windowEnd) > capacityLife {
		o.sum, o.samples, o.base, o.doublings, o.windowEnd = load{}, 0, load{}, 0, now
	}
	o.sum.calls += float64(ahead)
	o.sum.seconds += max(took, time.Microsecond).Seconds()
	if o.samples++; now >= o.windowEnd && o.samples >= minSamples {
		o.judge(now, load{o.sum.calls / o.samples, o.sum.seconds / o.samples})
		o.sum, o.samples, o.windowEnd = load{}, 0, now.Add(loadWindow)
	}
}

func (o *overload) judge(now clock.Time, current load) {
	switch {
	case current.calls < minCalls || o.base.calls == 0:
		o.base, o.doublings = current, 0
	case current.calls >= 2*o.base.calls:
		if growth := current.throughput() / o.base.throughput(); growth > 1.4 {
			o.doublings = 0
		} else {
			o.doublings++
			o.needed.Store(int64(now))
		}
		o.base = current
	case current.calls <= o.base.calls/2:
		if current.seconds > 0.75*o.base.seconds { // fewer calls are no quicker
			o.doublings = 0
		}
		o.base = current
	case now.Sub(clock.Time(o.needed.Load())) > capacityLife:
		o.doublings = min(o.doublings, 1)
	}
	o.recent = [4]float64{current.throughput(), o.recent[0], o.recent[1], o.recent[2]}
	if o.doublings >= 2 {
		o.capacity.Store(int64(1000*slices.Max(o.recent[:])) + 1)
	} else {
		o.capacity.Store(0)
	}
}
