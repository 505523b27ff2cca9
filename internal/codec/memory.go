package codec

import (
	"errors"
	"math/bits"
	"reflect"
	"unsafe"
)

// What a message may decode into, in slices, maps and pointers. docs/values.md states it.
const (
	// The fixed part is small, since a provider decodes many messages at once. Sparse values, such as wide structs with
	// most fields omitted, need the larger multiple.
	baseMemory, sparsePerByte = 1 << 20, 128
	// The widest dense value, an empty slice in a slice, takes 24 bytes for its one.
	largeMemory, densePerByte = 32 << 20, 32
)

var errTooLarge = errors.New("decoding would take more memory than a message of this size may " +
	"(1 MiB plus 128 times its size, and at most 32 MiB plus 32 times); send it in parts")

func allowance(size int) int64 {
	return min(baseMemory+sparsePerByte*int64(size), largeMemory+densePerByte*int64(size))
}

// treeAllowance is for a consumer that reads by a Schema. A tree takes more room than the Go value that it stands for.
func treeAllowance(size int) int64 { return largeMemory + sparsePerByte*int64(size) }

// spend accounts for n values of a size before they are allocated.
func (r *reader) spend(n int, size uintptr) error {
	overflow, total := bits.Mul64(uint64(n), uint64(size))
	if overflow != 0 || r.memory < 0 || total > uint64(r.memory) {
		return errTooLarge
	}
	r.memory -= int64(total)
	return nil
}

// spendMap accounts for a map, which has a header and, unless empty, at least eight slots.
func (r *reader) spendMap(n int, slot uintptr) error {
	const header, leastSlots, widestInline = 48, 8, 256
	r.memory -= header
	if n > 0 && n < leastSlots && slot <= widestInline {
		n = leastSlots
	}
	return r.spend(n, slot+1)
}

// allocate returns a new zero value of t, at the message's expense.
func (r *reader) allocate(t reflect.Type) (unsafe.Pointer, error) {
	if err := r.spend(1, t.Size()); err != nil {
		return nil, err
	}
	return reflect.New(t).UnsafePointer(), nil
}
