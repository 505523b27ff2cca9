package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// MessagePack's ext types in use.
const (
	extTime   int8 = -1
	extOpaque int8 = 1 // the Extension's name as a string, then its bytes
)

var (
	errTooDeep = fmt.Errorf("nested more than %d deep (or it contains itself)", MaxDepth)
	errTooLong = errors.New("the encoded value is over 2 GiB")
)

// writer is msgpack's Encoder over a byte slice. Appending cannot fail, so the Encoder's errors are dropped.
// Forms whose whole header is one msgpcode skip the Encoder and its call through an interface.
type writer struct {
	buf     []byte
	room    Room // may be nil
	enc     *msgpack.Encoder
	depth   int
	boxes   int // enclosing interface values
	scratch []byte
}

func newWriter(dst []byte) *writer {
	w := &writer{buf: dst}
	w.enc = msgpack.NewEncoder(w)
	return w
}

// Write is for the Encoder. Its numbers are a code and 1, 2, 4 or 8 bytes, too few to pay for a call to memmove.
func (w *writer) Write(p []byte) (int, error) {
	switch len(p) {
	case 2:
		w.buf = append(w.buf, p[0], p[1])
	case 3:
		w.buf = append(w.buf, p[0], p[1], p[2])
	case 5:
		w.buf = append(w.buf, p[0], p[1], p[2], p[3], p[4])
	case 9:
		w.buf = binary.LittleEndian.AppendUint64(append(w.buf, p[0]), binary.LittleEndian.Uint64(p[1:]))
	default:
		w.buf = append(w.buf, p...)
	}
	return len(p), nil
}

// WriteByte is for the Encoder.
func (w *writer) WriteByte(c byte) error {
	w.buf = append(w.buf, c)
	return nil
}

// finish gives up the buffer: what was written, or dst if writing failed.
func (w *writer) finish(dst []byte, err error) ([]byte, error) {
	out := w.buf
	w.buf, w.room = nil, nil
	if err != nil {
		return dst, err
	}
	if len(out)-len(dst) > math.MaxInt32 {
		return dst, errTooLong
	}
	return out, nil
}

// reserve makes room for n bytes and a little more. It need not be exact, since append does the rest.
func (w *writer) reserve(n int) {
	const little = 128
	if w.room != nil && cap(w.buf)-len(w.buf) < n+little {
		w.buf = w.room.Grow(w.buf, n+little)
	}
}

func (w *writer) null() { w.buf = append(w.buf, msgpcode.Nil) }

func (w *writer) bool(b bool) {
	code := msgpcode.False
	if b {
		code = msgpcode.True
	}
	w.buf = append(w.buf, code)
}

func (w *writer) int(n int64) {
	if uint64(n) <= math.MaxInt8 {
		w.buf = append(w.buf, byte(n))
		return
	}
	_ = w.enc.EncodeInt(n)
}

func (w *writer) uint(n uint64)     { _ = w.enc.EncodeUint(n) }
func (w *writer) float32(f float32) { _ = w.enc.EncodeFloat32(f) }
func (w *writer) float64(f float64) { _ = w.enc.EncodeFloat64(f) }
func (w *writer) time(t time.Time)  { _ = w.enc.EncodeTime(t) }

func (w *writer) string(s string) {
	if len(s) > int(msgpcode.FixedStrMask) {
		w.reserve(len(s))
		_ = w.enc.EncodeString(s)
		return
	}
	w.buf = append(w.buf, msgpcode.FixedStrLow|byte(len(s)))
	w.buf = append(w.buf, s...)
}

// text writes b as a string.
func (w *writer) text(b []byte) { w.string(view(b)) }

func (w *writer) bytes(b []byte) {
	w.reserve(len(b))
	_ = w.enc.EncodeBytesLen(len(b))
	w.buf = append(w.buf, b...)
}

// openList begins a list of n values, which close ends.
func (w *writer) openList(n int) error {
	if n <= int(msgpcode.FixedArrayMask) {
		w.buf = append(w.buf, msgpcode.FixedArrayLow|byte(n))
	} else {
		_ = w.enc.EncodeArrayLen(n)
	}
	return w.open()
}

// openMap begins a map of n entries, which close ends.
func (w *writer) openMap(n int) error {
	if n <= int(msgpcode.FixedMapMask) {
		w.buf = append(w.buf, msgpcode.FixedMapLow|byte(n))
	} else {
		_ = w.enc.EncodeMapLen(n)
	}
	return w.open()
}

func (w *writer) open() error {
	if w.depth++; w.depth > MaxDepth {
		return errTooDeep
	}
	if len(w.buf) > math.MaxInt32 { // Shared pointers can make a small value endless on the wire.
		return errTooLong
	}
	return nil
}

func (w *writer) close() { w.depth-- }

// openUncounted begins a list or a map whose length is not known yet.
func (w *writer) openUncounted() (at int, err error) {
	w.null()
	return len(w.buf) - 1, w.open()
}

// closeCounted ends what openUncounted began, and gives it the header that openList or openMap writes.
func (w *writer) closeCounted(at, n int, open func(int) error) error {
	w.close()
	end := len(w.buf)
	err := open(n)
	w.close()
	var header [5]byte
	size := copy(header[:], w.buf[end:])
	w.buf = slices.Replace(w.buf[:end], at, at+1, header[:size]...)
	return err
}

// openExtension begins an Extension's bytes. It takes the widest header, so that closeExtension can fill in
// the length without moving them.
func (w *writer) openExtension(name string) (start int) {
	_ = w.enc.EncodeExtHeader(extOpaque, math.MaxInt32)
	start = len(w.buf)
	w.string(name)
	return start
}

func (w *writer) closeExtension(start int) {
	const lengthAndType = 5
	binary.BigEndian.PutUint32(w.buf[start-lengthAndType:], uint32(len(w.buf)-start))
}
