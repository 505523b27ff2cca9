package rpctest

import (
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"
)

// What one direction holds before a writer must wait, as a socket's buffers would.
const pipeCapacity = 256 << 10

// A pipe is one connection. It shares its provider's lock, so a fault takes hold of both ends at once.
type pipe struct {
	provider           *Provider
	consumer, listener end
	broken, dropping   bool
}

// An end is one side of a pipe, with the bytes that are on their way to it.
type end struct {
	pipe     *pipe
	peer     *end
	incoming []segment
	held     int
	closed   bool

	readBy, writeBy time.Time
}

type segment struct {
	data []byte
	due  time.Time
}

func newPipe(p *Provider) *pipe {
	c := &pipe{provider: p}
	c.consumer = end{pipe: c, peer: &c.listener}
	c.listener = end{pipe: c, peer: &c.consumer}
	return c
}

func (e *end) frozen() bool { return e == &e.pipe.listener && e.pipe.provider.frozen }

func (e *end) Read(b []byte) (int, error) {
	p := e.pipe.provider
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		wake := e.readBy
		switch {
		case e.closed:
			return 0, net.ErrClosed
		case passed(e.readBy):
			return 0, os.ErrDeadlineExceeded
		case e.frozen() || e.pipe.dropping:
		case e.pipe.broken:
			return 0, io.ErrUnexpectedEOF
		case len(e.incoming) > 0 && passed(e.incoming[0].due):
			defer p.changed.Broadcast()
			return e.take(b), nil
		case len(e.incoming) > 0:
			if due := e.incoming[0].due; wake.IsZero() || due.Before(wake) {
				wake = due
			}
		case e.peer.closed:
			return 0, io.EOF
		}
		waitUntil(&p.changed, wake)
	}
}

func (e *end) take(b []byte) (n int) {
	for n < len(b) && len(e.incoming) > 0 && passed(e.incoming[0].due) {
		s := &e.incoming[0]
		copied := copy(b[n:], s.data)
		if n, s.data = n+copied, s.data[copied:]; len(s.data) == 0 {
			e.incoming = e.incoming[1:]
		}
	}
	e.held -= n
	return n
}

func (e *end) Write(b []byte) (n int, _ error) {
	p := e.pipe.provider
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		switch room := pipeCapacity - e.peer.held; {
		case e.closed:
			return n, net.ErrClosed
		case passed(e.writeBy):
			return n, os.ErrDeadlineExceeded
		case e.frozen():
		case e.pipe.dropping:
			return len(b), nil
		case e.pipe.broken || e.peer.closed:
			return n, io.ErrClosedPipe
		case room > 0:
			part := b[n:min(len(b), n+room)]
			e.peer.incoming = append(e.peer.incoming, segment{slices.Clone(part), time.Now().Add(p.latency)})
			e.peer.held += len(part)
			p.changed.Broadcast()
			if n += len(part); n == len(b) {
				return n, nil
			}
		}
		waitUntil(&p.changed, e.writeBy)
	}
}

func (e *end) Close() error {
	e.pipe.provider.update(func() {
		if e.closed = true; e.peer.closed {
			delete(e.pipe.provider.pipes, e.pipe)
		}
	})
	return nil
}

func (e *end) SetDeadline(t time.Time) error {
	e.pipe.provider.update(func() { e.readBy, e.writeBy = t, t })
	return nil
}

func (e *end) SetReadDeadline(t time.Time) error {
	e.pipe.provider.update(func() { e.readBy = t })
	return nil
}

func (e *end) SetWriteDeadline(t time.Time) error {
	e.pipe.provider.update(func() { e.writeBy = t })
	return nil
}

func (e *end) LocalAddr() net.Addr {
	if e == &e.pipe.listener {
		return address(e.pipe.provider.addr)
	}
	return address("consumer:0")
}

func (e *end) RemoteAddr() net.Addr { return e.peer.LocalAddr() }

type address string

func (address) Network() string  { return "memory" }
func (a address) String() string { return string(a) }

func passed(t time.Time) bool { return !t.IsZero() && !time.Now().Before(t) }

// waitUntil waits for a broadcast, or for the time if it is not zero.
func waitUntil(changed *sync.Cond, t time.Time) {
	if !t.IsZero() {
		defer time.AfterFunc(time.Until(t), func() {
			changed.L.Lock()
			defer changed.L.Unlock()
			changed.Broadcast()
		}).Stop()
	}
	changed.Wait()
}
