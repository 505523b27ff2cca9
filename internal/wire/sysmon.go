package wire

import (
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

// The runtime lets a goroutine run this long before preempting it.
const timeSlice = 10 * time.Millisecond

// sysmon keeps preemption working when reads bypass the runtime. The runtime's monitor thread, which
// preempts, sleeps while the process is idle, until the next timer or plain system call. Waking it
// for every read is dear, so in steady traffic a timer bounds its sleep instead. The zero value works.
type sysmon struct {
	lastPlain atomic.Int64 // a clock.Time
	wakesAt   atomic.Int64 // a clock.Time
}

// needsPlainRead reports whether the next read must go through the runtime.
func (m *sysmon) needsPlainRead() bool {
	now := clock.Now()
	if now < clock.Time(m.wakesAt.Load()) {
		return false
	}
	if now.Sub(clock.Time(m.lastPlain.Swap(int64(now)))) < timeSlice {
		time.AfterFunc(timeSlice, func() {})
		m.wakesAt.Store(int64(now.Add(timeSlice)))
	}
	return true // it may be in a sleep that began before the timer was set
}
