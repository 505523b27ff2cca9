//go:build unix && (!linux || race)

package wire

import (
	"errors"
	"syscall"
)

// The race detector learns from package syscall that a write precedes its read. Without that it
// would report races between a caller and a handler in one process.

func sysRead(fd uintptr, p []byte) (int, syscall.Errno) { return withErrno(syscall.Read(int(fd), p)) }

func sysWrite(fd uintptr, p []byte) (int, syscall.Errno) { return withErrno(syscall.Write(int(fd), p)) }

func withErrno(n int, err error) (int, syscall.Errno) {
	errno, _ := errors.AsType[syscall.Errno](err)
	return n, errno
}
