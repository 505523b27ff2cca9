package wire

import (
	"sync/atomic"
	"time"
)

// Nothing is due while a consumer's baton lies, so it may lie long enough for its timer to cost nothing.
const consumerGrace = 25 * time.Millisecond

// baton is the right to read a connection. Waking a goroutine costs more than the rest of a lone
// call, so a provider's reader lays the baton down to run the handler itself, and a consumer's lays
// it down for the next caller. If it lies too long, a new goroutine picks it up and reads.
// It starts out held.
type baton struct {
	read    func()
	down    atomic.Bool
	watched atomic.Bool // a watch has it on its list
	timer   *time.Timer
}

func (b *baton) init(read func()) {
	b.read = read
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
