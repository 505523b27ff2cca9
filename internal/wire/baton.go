package wire

import (
	"sync/atomic"
	"time"
)

// How long a connection may go unread.
const batonGrace = time.Millisecond

// baton is the right to read a connection. Waking a goroutine costs more than the rest of a lone
// call, so a provider's reader lays the baton down to run the handler itself, and a consumer's lays
// it down for the next caller. If it lies for batonGrace, a new goroutine picks it up and reads.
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

func (b *baton) drop() {
	b.down.Store(true)
	b.timer.Reset(batonGrace)
}

func (b *baton) take() bool { return b.down.Load() && b.down.CompareAndSwap(true, false) }
