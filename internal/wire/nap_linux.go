//go:build !go1.28

package wire

import (
	"syscall"
	"time"
	"unsafe"
)

// The runtime undertakes to keep these two for gVisor (go.dev/issue/67401). In case it does not, a Go
// that is two releases newer than the one tested gets the portable nap.

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

// nap sleeps in the kernel for at most d. A plain system call would keep other goroutines off its
// processor until the runtime noticed; this gives the processor up first.
func nap(d time.Duration) { nanosleep(new(syscall.NsecToTimespec(d.Nanoseconds()))) }

// Without a processor, a goroutine can neither grow its stack nor call the race detector.
//
//go:nosplit
//go:norace
func nanosleep(d *syscall.Timespec) {
	entersyscallblock()
	_, _, _ = syscall.RawSyscall6(syscall.SYS_NANOSLEEP, uintptr(unsafe.Pointer(d)), 0, 0, 0, 0, 0)
	exitsyscall()
}
