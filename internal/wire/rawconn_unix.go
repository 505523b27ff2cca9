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
	in   transfer
	out  transfer

	wait          bool
	early         [1]byte // read by readable, and owed to the next read
	hasEarly      bool
	onRead, onOut func(fd uintptr) bool
}

type transfer struct {
	p     []byte
	n     int
	errno syscall.Errno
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
		if monitor.needsPlainRead() {
			r.in.run(plainRead, fd)
		} else {
			r.in.run(quietRead, fd)
		}
		return !r.wait || r.in.errno != syscall.EAGAIN
	}
	r.onOut = func(fd uintptr) bool {
		r.out.run(quietWrite, fd)
		return true
	}
	return r
}

func (t *transfer) run(call func(uintptr, []byte) (int, syscall.Errno), fd uintptr) {
	for t.errno = syscall.EINTR; t.errno == syscall.EINTR; {
		t.n, t.errno = call(fd, t.p)
	}
}

func plainRead(fd uintptr, p []byte) (int, syscall.Errno) { return withErrno(syscall.Read(int(fd), p)) }

func withErrno(n int, err error) (int, syscall.Errno) {
	errno, _ := errors.AsType[syscall.Errno](err)
	return n, errno
}

func (r *rawConn) receive(p []byte, wait bool) (int, error) {
	r.in.p, r.wait = p, wait
	err := r.conn.Read(r.onRead)
	r.in.p = nil
	switch {
	case err != nil:
		return 0, err
	case r.in.errno == syscall.EAGAIN:
		return 0, nil
	case r.in.errno != 0:
		return 0, os.NewSyscallError("read", r.in.errno)
	case r.in.n == 0:
		return 0, io.EOF
	default:
		return r.in.n, nil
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

func (r *rawConn) tryWrite(p []byte) int {
	if len(p) == 0 {
		return 0
	}
	r.out.p = p
	err := r.conn.Write(r.onOut)
	r.out.p = nil
	if err != nil || r.out.errno != 0 {
		return 0
	}
	return r.out.n
}
