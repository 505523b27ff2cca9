package wire

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

const (
	smallestClass = 8  // 256 B
	largestClass  = 25 // 32 MiB; larger buffers are left to the collector
)

// Pool recycles buffers by size, in powers of two. The zero value works.
type Pool struct {
	classes [largestClass + 1]sync.Pool
}

// Buffer is bytes with one owner, who releases them.
type Buffer struct {
	B    []byte
	pool *Pool
}

func classFor(size int) int { return max(smallestClass, bits.Len(uint(max(size, 1)-1))) }

// Get returns an empty buffer with room for size bytes.
func (p *Pool) Get(size int) *Buffer {
	class := classFor(size)
	if class > largestClass {
		return &Buffer{B: make([]byte, 0, size)}
	}
	if b, ok := p.classes[class].Get().(*Buffer); ok {
		return b
	}
	return &Buffer{B: make([]byte, 0, 1<<class), pool: p}
}

func (p *Pool) clone(data []byte) *Buffer {
	b := p.Get(len(data))
	b.B = append(b.B, data...)
	return b
}

// grow returns b, which may be nil, or a copy of it, with room for n more bytes.
func (p *Pool) grow(b *Buffer, n int) *Buffer {
	if b == nil {
		return p.Get(n)
	}
	if cap(b.B)-len(b.B) >= n {
		return b
	}
	larger := p.Get(max(len(b.B)+n, 2*len(b.B)))
	larger.B = append(larger.B, b.B...)
	b.Release()
	return larger
}

// Bytes returns the contents. A nil buffer is empty.
func (b *Buffer) Bytes() []byte {
	if b == nil {
		return nil
	}
	return b.B
}

// Release recycles the buffer, unless it is nil or came from no pool.
func (b *Buffer) Release() {
	if b == nil || b.pool == nil {
		return
	}
	if class := bits.Len(uint(cap(b.B))) - 1; class >= smallestClass && class <= largestClass {
		b.B = b.B[:0]
		b.pool.classes[class].Put(b)
	}
}

// SizeHint remembers how large a kind of message was, so that the next one is encoded without growing.
type SizeHint struct{ class atomic.Int32 }

// Size returns the room to ask for.
func (h *SizeHint) Size() int { return 1 << h.class.Load() }

// Note records a message's size.
func (h *SizeHint) Note(size int) {
	if class := int32(min(classFor(size), largestClass)); class != h.class.Load() {
		h.class.Store(class)
	}
}
