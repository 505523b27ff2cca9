package invoker

import (
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

const (
	burstCalls = 24
	burstSpan  = 100 * time.Microsecond
	// Only a method this quick spends most of its time on system calls.
	burstLatency = time.Millisecond
)

// burst sends quick calls that start together to one provider, where they share a write. Spread over
// many connections each would pay for its own, and a call would cost more the larger the fleet.
// Every burst's provider is chosen afresh, so shares are unchanged.
type burst struct {
	seat  atomic.Pointer[seat]
	until atomic.Int64 // a clock.Time
	calls atomic.Int32
}

func (b *burst) begin(c *Call, s *seat) {
	b.seat.Store(s)
	b.calls.Store(1)
	b.until.Store(int64(c.now.Add(burstSpan)))
}

// join returns the seat of the burst under way, or nil.
func (b *burst) join(c *Call, usual time.Duration) *seat {
	if usual == 0 || usual >= burstLatency || c.now >= clock.Time(b.until.Load()) {
		return nil
	}
	s := b.seat.Load()
	if s.inFlight.Load() == 0 || !s.suits(c, healthyOnly) || !s.mayAttract(c.now) || b.calls.Add(1) > burstCalls {
		return nil
	}
	return s
}
