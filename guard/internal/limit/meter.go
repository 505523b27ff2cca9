package limit

import (
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

const meterMarks = 64

// Meter tells whether the last period held count calls. It notes the time of every call up to a
// count of 64, and of every count/64th beyond.
type Meter struct {
	count, stride int64
	period        time.Duration
	calls         atomic.Int64
	marks         [meterMarks + 2]atomic.Int64
}

// NewMeter returns a meter that has seen no call.
func NewMeter(count int64, period time.Duration) *Meter {
	return &Meter{count: count, stride: max(0, count-1)/meterMarks + 1, period: period}
}

// Count records a call.
func (m *Meter) Count(now clock.Time) {
	if n := m.calls.Add(1) - 1; n%m.stride == 0 {
		m.mark(n).Store(int64(now))
	}
}

// Check reports whether the last period held fewer than count calls, and otherwise how long until
// it does if no more come.
func (m *Meter) Check(now clock.Time) (time.Duration, bool) {
	oldest := m.calls.Load() - max(1, m.count)
	if oldest < 0 {
		return 0, true
	}
	wait := m.period - now.Sub(clock.Time(m.mark(oldest).Load()))
	return wait, wait <= 0
}

func (m *Meter) mark(call int64) *atomic.Int64 { return &m.marks[call/m.stride%int64(len(m.marks))] }
