package wire

import (
	"sync"
	"time"
)

// A call that arrives while another runs on the reading goroutine waits no longer than this.
const providerGrace = time.Millisecond

// watch picks up a provider's batons within providerGrace, from a thread of its own. A Go timer
// would be 10 ms late if the handler computes, since the thread that runs the handler is the one that
// serves timers. It would also put a short timeout on every wait for the network, which costs a
// virtual machine a third of a lone call. The zero value works.
type watch struct {
	mu      sync.Mutex
	dropped []*baton // since the last look; while there are any, a look is coming
}

// drop lays the baton down until the next look, at the latest.
func (w *watch) drop(b *baton) {
	b.down.Store(true)
	if b.watched.Load() || b.watched.Swap(true) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dropped = append(w.dropped, b); len(w.dropped) == 1 {
		go w.look()
	}
}

func (w *watch) look() {
	nap(providerGrace)
	w.mu.Lock()
	dropped := w.dropped
	w.dropped = nil
	w.mu.Unlock()
	for _, b := range dropped {
		if b.watched.Store(false); b.take() {
			go b.read()
		}
	}
}
