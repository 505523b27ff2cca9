package wire

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"
)

// A peer that moves no byte for this long, in the middle of something, is cut off.
const stall = 10 * time.Second

// socket is a net.Conn that can also be read and written without waiting, where the system allows.
// TLS runs above it.
type socket struct {
	net.Conn
	raw *rawConn // nil where the system does not allow it

	// While holding, Write collects TLS's records, so that a batch takes one system call.
	mu      sync.Mutex
	holding *Pool
	held    *Buffer
}

func newSocket(conn net.Conn, monitor *sysmon) *socket {
	return &socket{Conn: conn, raw: newRawConn(conn, monitor)}
}

func (s *socket) Read(p []byte) (int, error) {
	if s.raw != nil {
		return s.raw.read(p)
	}
	return s.Conn.Read(p)
}

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	if s.holding == nil {
		s.mu.Unlock()
		return s.Conn.Write(p)
	}
	defer s.mu.Unlock()
	s.held = s.holding.grow(s.held, len(p))
	s.held.B = append(s.held.B, p...)
	return len(p), nil
}

func (s *socket) hold(pool *Pool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holding = pool
}

func (s *socket) takeHeld() *Buffer {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.held
	s.held = nil
	return held
}

// limitReads makes reads give up after d, until lift is called. Its errors can be ignored, since a
// closed socket fails the read too.
func (s *socket) limitReads(d time.Duration) (lift func()) {
	_ = s.SetReadDeadline(time.Now().Add(d))
	return func() { _ = s.SetReadDeadline(time.Time{}) }
}

// readable reports whether a Read is known to return at once.
func (s *socket) readable() bool { return s.raw != nil && s.raw.readable() }

// tryWrite writes what the system takes at once. An error shows itself to the next writeAll.
func (s *socket) tryWrite(p []byte) int {
	if s.raw == nil {
		return 0
	}
	return s.raw.tryWrite(p)
}

// writeAll waits for as long as the peer keeps taking bytes.
func (s *socket) writeAll(p []byte) (written int, err error) {
	if written = s.tryWrite(p); written == len(p) {
		return written, nil
	}
	defer func() { _ = s.SetWriteDeadline(time.Time{}) }()
	for {
		_ = s.SetWriteDeadline(time.Now().Add(stall)) // Write reports a closed connection
		n, err := s.Conn.Write(p[written:])
		written += n
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
		if n == 0 {
			return written, fmt.Errorf("the peer read nothing for %v", stall)
		}
	}
}
