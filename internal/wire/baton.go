package wire

import (
	"sync/atomic"
	"time"
)

const (
	// A call that arrives while another runs on the reading goroutine waits no longer than this.
	providerGrace = time.Millisecond
	// Nothing is due while a consumer's baton lies, so it may lie longer. That matters: a timer that
	// is always about to fire keeps a second thread awake.
	consumerGrace = 25 * time.Millisecond
)

// baton is the right to read a connection. Waking a goroutine costs more than the rest of a lone
// call, so a provider's reader lays the baton down to run the handler itself, and a consumer's lays
// it down for the next caller. If it lies too long, a new goroutine picks it up and reads.
// The zero value is held.
type baton struct {
	down  atomic.Bool
	timer *time.Timer
}

func (b *baton) init(read func()) {
	b.timer = time.AfterFunc(time.Hour, func() {
		if b.take() {
			read()
		}
	})
	b.timer.Stop()
}

func (b *baton) drop(grace time.Duration) {
	b.down.Store(true)
	b.timer.Reset(grace)
}

func (b *baton) take() bool { return b.down.Load() && b.down.CompareAndSwap(true, false) }
