package discovery

import (
	"context"
	"sync"
	"time"

	"github.com/seawall/seawall/internal/retry"
	"github.com/seawall/seawall/invoker"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
	// A call that finds no provider cuts the pause short, but dials are at least this far apart.
	leastGap = 10 * time.Millisecond
)

// endpoint is one address. From the first Dial until nobody lists it, it stays connected or keeps trying.
type endpoint struct {
	pool  *Pool
	addr  string
	users map[*follower]struct{} // Pool.mu guards it
	ctx   context.Context
	stop  context.CancelFunc
	start sync.Once
	hurry chan struct{}

	mu        sync.Mutex
	state     invoker.State
	announced bool          // the services have heard of state.Link
	tried     chan struct{} // closed when the next dial has ended; nil if nobody waits for that
}

func newEndpoint(p *Pool, addr string) *endpoint {
	e := &endpoint{pool: p, addr: addr, users: map[*follower]struct{}{}, hurry: make(chan struct{}, 1)}
	e.ctx, e.stop = context.WithCancel(p.ctx)
	context.AfterFunc(e.ctx, e.wakeWaiters)
	return e
}

// State implements [invoker.Provider].
func (e *endpoint) State() invoker.State {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.state
}

func (e *endpoint) connected() bool {
	link := e.State().Link
	return link != nil && link.Usable()
}

// Dial implements [invoker.Provider].
func (e *endpoint) Dial() <-chan struct{} {
	e.start.Do(func() { e.pool.Go(e.run) })
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.tried == nil {
		e.tried = make(chan struct{})
	}
	tried := e.tried
	if link := e.state.Link; e.ctx.Err() != nil || link != nil && link.Usable() && e.announced {
		close(tried)
		e.tried = nil
		return tried
	}
	select {
	case e.hurry <- struct{}{}:
	default:
	}
	return tried
}

func (e *endpoint) run() {
	for failures := 0; ; failures++ {
		began := time.Now()
		conn, profile, err := e.pool.dial(e.ctx, e.addr)
		state := invoker.State{Err: err}
		if err == nil {
			e.pool.track(conn)
			state.Link, state.Profile = conn, profile
		}
		e.announce(state)
		e.wakeWaiters()
		if err == nil {
			select {
			case <-conn.Retired():
			case <-e.ctx.Done():
				conn.Retire()
			}
			e.announce(invoker.State{Err: conn.Err()})
			if time.Since(began) > longestPause {
				failures = 0
			}
		}
		if !retry.Sleep(e.ctx, leastGap-time.Since(began)) || !e.pause(failures) {
			return
		}
	}
}

func (e *endpoint) pause(failures int) bool {
	timer := time.NewTimer(retry.Jitter(retry.Grow(firstPause, longestPause, failures)))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-e.hurry:
	case <-e.ctx.Done():
	}
	return e.ctx.Err() == nil
}

func (e *endpoint) wakeWaiters() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.announced = true
	if e.tried != nil {
		close(e.tried)
		e.tried = nil
	}
	select {
	case <-e.hurry: // it has been answered
	default:
	}
}

func (e *endpoint) announce(state invoker.State) {
	e.mu.Lock()
	old := e.state
	e.state, e.announced = state, false
	e.mu.Unlock()
	if old.Err != nil && state.Err != nil && old.Err.Error() == state.Err.Error() {
		return
	}
	for _, user := range e.pool.usersOf(e) {
		user.changed()
	}
}
