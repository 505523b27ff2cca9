//go:build unix

package wire

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// rawConn reads and writes a non-blocking descriptor. One goroutine reads and one writes at a time;
// the callbacks are built once and take their arguments through fields, so no call allocates.
type rawConn struct {
	conn syscall.RawConn

	// The writer's own.
	unwritten net.Buffers
	written   int

	// The reader's own.
	into          []byte
	got           int
	errno         syscall.Errno
	wait, batched bool
	early         [1]byte // read by readable, and owed to the next read
	hasEarly      bool
	onRead, onOut func(fd uintptr) bool
}

func newRawConn(conn net.Conn, monitor *sysmon) *rawConn {
	tcp, ok := conn.(*net.TCPConn) // a wrapper may do more in Read and Write than the descriptor does
	if !ok {
		return nil
	}
	sys, err := tcp.SyscallConn()
	if err != nil {
		return nil
	}
	r := &rawConn{conn: sys}
	r.onRead = func(fd uintptr) bool {
		read := quietRead
		if !r.batched || monitor.needsPlainRead() {
			read = plainRead
		}
		for r.errno = syscall.EINTR; r.errno == syscall.EINTR; {
			r.got, r.errno = read(fd, r.into)
		}
		return !r.wait || r.errno != syscall.EAGAIN
	}
	r.onOut = func(fd uintptr) bool {
		for len(r.unwritten) > 0 {
			n, errno := quietWrite(fd, r.unwritten)
			if errno != 0 || n == 0 {
				break
			}
			r.unwritten, r.written = skip(r.unwritten, n), r.written+n
		}
		return true
	}
	return r
}

func plainRead(fd uintptr, p []byte) (int, syscall.Errno) { return withErrno(syscall.Read(int(fd), p)) }

func withErrno(n int, err error) (int, syscall.Errno) {
	errno, _ := errors.AsType[syscall.Errno](err)
	return n, errno
}

func (r *rawConn) receive(p []byte, wait bool) (int, error) {
	r.into, r.wait = p, wait
	err := r.conn.Read(r.onRead)
	r.into = nil
	switch {
	case err != nil:
		return 0, err
	case r.errno == syscall.EAGAIN:
		return 0, nil
	case r.errno != 0:
		return 0, os.NewSyscallError("read", r.errno)
	case r.got == 0:
		return 0, io.EOF
	default:
		return r.got, nil
	}
}

func (r *rawConn) read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if !r.hasEarly {
		return r.receive(p, true)
	}
	p[0], r.hasEarly = r.early[0], false
	if len(p) == 1 {
		return 1, nil
	}
	n, _ := r.receive(p[1:], false) // a broken connection fails the next read too
	return 1 + n, nil
}

func (r *rawConn) readable() bool {
	if r.hasEarly {
		return true
	}
	n, err := r.receive(r.early[:], false)
	r.hasEarly = n > 0
	return r.hasEarly || err != nil
}

func (r *rawConn) tryWrite(pieces net.Buffers) (rest net.Buffers, written int) {
	r.unwritten, r.written = pieces, 0
	_ = r.conn.Write(r.onOut)
	rest, r.unwritten = r.unwritten, nil
	return rest, r.written
}
