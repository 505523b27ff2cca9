package wire

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

const (
	loadWindow = 25 * time.Millisecond
	// This many calls may always be in progress.
	minCalls = 8
	// Quicker calls say nothing about queueing, and skip the lock.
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
}

type load struct{ calls, seconds float64 }

func (l load) throughput() float64 { return l.calls / l.seconds }

// enter returns how many calls are in progress with this one, or -1 to refuse it. It admits what
// can finish in half its time.
func (o *overload) enter(now, deadline clock.Time) int32 {
	n := o.running.Add(1)
	capacity := o.capacity.Load()
	if capacity == 0 || n <= minCalls || deadline == clock.Never {
		return n
	}
	if float64(n) <= float64(capacity)/1000*deadline.Sub(now).Seconds()/2 {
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
	if !served || took < minSample {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if now.Sub(o.windowEnd) > capacityLife {
		o.sum, o.samples, o.base, o.doublings = load{}, 0, load{}, 0
	}
	o.sum.calls += float64(ahead)
	o.sum.seconds += took.Seconds()
	if o.samples++; now >= o.windowEnd {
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
	if o.doublings >= 2 {
		o.capacity.Store(int64(1000*current.throughput()) + 1)
	} else {
		o.capacity.Store(0)
	}
}
