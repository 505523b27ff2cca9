// Package overload owns shedding: it reads how hard the process is pressed, and finds the rate of
// calls that keeps it at its thresholds.
package overload

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/guard/internal/limit"
	"github.com/seawall/seawall/internal/clock"
	"github.com/seawall/seawall/strategy"
)

const (
	sampleEvery = 250 * time.Millisecond
	// One sample over a threshold may be a garbage collection.
	samplesToStart = 2
	samplesToStop  = 4
	minRate        = 1.0 // calls a second
	// The load average trails its cause, so it is corrected over this long and not at once.
	loadLag = 10 * time.Second
)

// Sensors read the machine.
type Sensors struct {
	CPU  func() (used time.Duration, cores float64, err error) // used is cumulative
	Load func() (float64, error)
}

// Shedder caps the rate of calls while CPU, load or latency is over its threshold, and moves the cap
// in proportion to the excess. Calls take the samples, so it has no goroutine and costs nothing idle.
type Shedder struct {
	limits  strategy.Overload
	sensors Sensors

	due      atomic.Int64 // the clock.Time of the next sample
	interval atomic.Int64 // between admitted calls; zero for no cap
	forCPU   atomic.Bool  // CPU has been over its threshold under this cap
	pacer    limit.Pacer

	inFlight                         atomic.Int64
	admitted, shed, finished, waited atomic.Int64 // since the last sample

	mu         sync.Mutex
	sampled    clock.Time
	used       time.Duration
	rate       float64
	over, calm int // samples in a row
}

// NewShedder returns a shedder with no cap.
func NewShedder(limits strategy.Overload, sensors Sensors) *Shedder {
	return &Shedder{limits: limits, sensors: sensors}
}

// Enter reports whether a call may start. If so, Leave or Cancel must follow.
func (s *Shedder) Enter(now clock.Time) bool {
	if int64(now) >= s.due.Load() && s.mu.TryLock() {
		s.sample(now)
		s.mu.Unlock()
	}
	if interval := time.Duration(s.interval.Load()); interval > 0 {
		// Taking a turn early, with no wait, lets one sample's worth through in a burst.
		_, ok := s.pacer.Reserve(now, interval, 0, sampleEvery)
		// Load and latency come of calls side by side: shedding a lone one cures neither.
		if !ok && (s.forCPU.Load() || s.inFlight.Load() > 0) {
			s.shed.Add(1)
			return false
		}
	}
	s.admitted.Add(1)
	s.inFlight.Add(1)
	return true
}

// Cancel undoes Enter for a call that did not start.
func (s *Shedder) Cancel() {
	s.admitted.Add(-1)
	s.inFlight.Add(-1)
}

// Leave records the end of a call.
func (s *Shedder) Leave(latency time.Duration) {
	s.inFlight.Add(-1)
	if s.limits.Latency > 0 {
		s.finished.Add(1)
		s.waited.Add(int64(latency))
	}
}

func (s *Shedder) sample(now clock.Time) {
	if int64(now) < s.due.Load() {
		return
	}
	s.due.Store(int64(now.Add(sampleEvery)))
	elapsed := now.Sub(s.sampled)
	s.sampled = now
	cpu := s.cpuPressure(elapsed)
	s.adjust(max(cpu, s.loadPressure(), s.latencyPressure()), float64(s.admitted.Swap(0))/elapsed.Seconds())
	if s.rate == 0 {
		s.interval.Store(0)
		s.forCPU.Store(false)
		return
	}
	s.interval.Store(max(1, int64(float64(time.Second)/s.rate)))
	if cpu > 1 {
		s.forCPU.Store(true)
	}
}

// adjust moves the cap. Pressure is the worst ratio of a reading to its threshold.
func (s *Shedder) adjust(pressure, admitted float64) {
	s.over++
	if pressure <= 1 {
		s.over = 0
	}
	s.calm++
	if s.shed.Swap(0) > 0 || s.over > 0 {
		s.calm = 0
	}
	switch {
	case s.rate == 0 && s.over < samplesToStart, s.calm >= samplesToStop:
		s.rate = 0
	case s.rate == 0:
		s.rate = max(minRate, admitted/min(pressure, 2))
	case s.over > 0:
		s.rate = max(minRate, min(s.rate, admitted)/min(pressure, 2))
	case s.calm == 0:
		s.rate /= max(pressure, 0.5)
	}
}

func (s *Shedder) cpuPressure(elapsed time.Duration) float64 {
	if s.limits.CPU == 0 {
		return 0
	}
	used, cores, err := s.sensors.CPU()
	if err != nil {
		s.used = 0
		return 0
	}
	before := s.used
	if s.used = used; before == 0 {
		return 0
	}
	return (used - before).Seconds() / elapsed.Seconds() / cores / s.limits.CPU
}

func (s *Shedder) loadPressure() float64 {
	if s.limits.Load == 0 {
		return 0
	}
	load, err := s.sensors.Load()
	if err != nil {
		return 0
	}
	return math.Pow(load/s.limits.Load, float64(sampleEvery)/float64(loadLag))
}

func (s *Shedder) latencyPressure() float64 {
	finished, waited := s.finished.Swap(0), s.waited.Swap(0)
	switch {
	case finished > 0:
		// The square root damps it: latency climbs much faster than the rate that causes it.
		return math.Sqrt(float64(waited) / float64(finished) / float64(s.limits.Latency))
	case s.limits.Latency > 0 && s.inFlight.Load() > 0:
		return 1 // nothing is known, so hold the cap
	default:
		return 0
	}
}
