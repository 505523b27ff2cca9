package codec

import (
	"errors"
	"fmt"
	"io"
	"time"
	"unsafe"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

var (
	errTruncated = errors.New("the message ends before its value does")
	errDuplicate = errors.New("appears twice")
)

// reader is msgpack's Decoder over a byte slice. It checks each value's class before the Decoder sees it, and
// each length after. The Decoder reads only headers, numbers and times, so its buffer never grows.
// Forms whose whole header is one msgpcode skip the Decoder. Every read takes nil for the zero value.
type reader struct {
	data   []byte
	pos    int
	depth  int
	memory int64  // what may still be allocated
	block  []byte // room for short strings
	used   int    // of block
	shorts int    // short strings met
	dec    msgpack.Decoder
}

func newReader(data []byte) *reader {
	r := new(reader)
	r.dec.Reset(r)
	r.reset(data)
	return r
}

func (r *reader) reset(data []byte) {
	r.data, r.pos, r.depth, r.used, r.shorts = data, 0, 0, 0, 0
	r.memory = allowance(len(data))
}

// finish lets go of the message, which must have been read to its end.
func (r *reader) finish(err error) error {
	left := r.left()
	r.data, r.block = nil, nil
	if err == nil && left > 0 {
		return fmt.Errorf("%d bytes follow the value", left)
	}
	return err
}

// Read is for the Decoder, which always wants all of p.
func (r *reader) Read(p []byte) (int, error) {
	if len(p) > r.left() {
		return 0, errTruncated
	}
	r.pos += copy(p, r.data[r.pos:])
	return len(p), nil
}

// ReadByte is for the Decoder.
func (r *reader) ReadByte() (byte, error) {
	if r.pos >= len(r.data) {
		return 0, errTruncated
	}
	r.pos++
	return r.data[r.pos-1], nil
}

// UnreadByte is for the Decoder, which would wrap a reader without it in a bufio.Reader.
func (r *reader) UnreadByte() error {
	if r.pos == 0 {
		return io.ErrNoProgress
	}
	r.pos--
	return nil
}

func (r *reader) left() int { return len(r.data) - r.pos }

func (r *reader) peek() class {
	if r.pos >= len(r.data) {
		return classEnd
	}
	return classes[r.data[r.pos]]
}

// null reads a nil, if one is next.
func (r *reader) null() bool {
	if r.pos < len(r.data) && r.data[r.pos] == msgpcode.Nil {
		r.pos++
		return true
	}
	return false
}

// unless is what a read does with a value of another class: nil passes, and the rest is an error.
func (r *reader) unless(want string) error {
	if r.null() {
		return nil
	}
	return r.mismatch(want)
}

func (r *reader) mismatch(want string) error {
	if r.peek() == classEnd {
		return errTruncated
	}
	return fmt.Errorf("got %s, want %s", r.peek(), want)
}

func (r *reader) bool() (bool, error) {
	if r.peek() != classBool {
		return false, r.unless("a bool")
	}
	r.pos++
	return r.data[r.pos-1] == msgpcode.True, nil
}

// take returns the next n bytes, still in the message.
func (r *reader) take(n int) ([]byte, error) {
	if uint(n) > uint(r.left()) {
		return nil, errTruncated
	}
	r.pos += n
	return r.data[r.pos-n : r.pos : r.pos], nil
}

// raw reads a string or bytes, still in the message. Only nil gives a nil slice.
func (r *reader) raw(want string) ([]byte, error) {
	if c := r.peek(); c != classString && c != classBytes {
		return nil, r.unless(want)
	}
	if c := r.data[r.pos]; msgpcode.IsFixedString(c) {
		r.pos++
		return r.take(int(c & msgpcode.FixedStrMask))
	}
	n, err := r.dec.DecodeBytesLen()
	if err != nil {
		return nil, err
	}
	return r.take(n)
}

// only is raw where a string and bytes mean different things.
func (r *reader) only(c class) ([]byte, error) {
	if r.peek() != c {
		return nil, r.unless(c.String())
	}
	return r.raw("")
}

// fixed reads exactly n bytes.
func (r *reader) fixed(n int) ([]byte, error) {
	b, err := r.only(classBytes)
	if b != nil && len(b) != n {
		return nil, wrongCount(len(b), n, "bytes")
	}
	return b, err
}

func wrongCount(got, want int, of string) error {
	return fmt.Errorf("got %d %s, want %d", got, of, want)
}

// string reads a string into memory of its own. Allocation is most of the cost of a short one, so those of a
// message share blocks, small enough that keeping one string holds little else.
func (r *reader) string() (_ string, err error) {
	const short, blockSize, smallMessage, few = 64, 512, 192, 4
	var b []byte
	if rest := r.data[r.pos:]; len(rest) > int(msgpcode.FixedStrMask)+1 && msgpcode.IsFixedString(rest[0]) {
		b = rest[1 : 1+rest[0]&msgpcode.FixedStrMask]
		r.pos += 1 + len(b)
	} else if b, err = r.raw("a string"); err != nil {
		return "", err
	}
	if len(b) == 0 {
		return "", nil
	}
	if len(b) > len(r.block)-r.used {
		r.shorts++
		if len(b) > short || r.shorts <= few && r.left() > smallMessage {
			return string(b), nil
		}
		r.block, r.used = make([]byte, min(len(b)+r.left(), blockSize)), 0
	}
	room := r.block[r.used:]
	r.used += len(b)
	return unsafe.String(&room[0], copy(room, b)), nil
}

// openList begins a list, which close ends.
func (r *reader) openList() (n int, err error) {
	if r.peek() != classList {
		return 0, r.mismatch("a list")
	}
	if c := r.data[r.pos]; msgpcode.IsFixedArray(c) {
		r.pos++
		n = int(c & msgpcode.FixedArrayMask)
	} else if n, err = r.dec.DecodeArrayLen(); err != nil {
		return 0, err
	}
	return n, r.open(n, r.left())
}

// openExactly begins a list that must have want items.
func (r *reader) openExactly(want int, items string) error {
	n, err := r.openList()
	if err == nil && n != want {
		return wrongCount(n, want, items)
	}
	return err
}

// openMap begins a map, which close ends. Checking the class first keeps DecodeMapLen from looking inside an ext.
func (r *reader) openMap() (n int, err error) {
	if r.peek() != classMap {
		return 0, r.mismatch("a map or struct")
	}
	if c := r.data[r.pos]; msgpcode.IsFixedMap(c) {
		r.pos++
		n = int(c & msgpcode.FixedMapMask)
	} else if n, err = r.dec.DecodeMapLen(); err != nil {
		return 0, err
	}
	return n, r.open(n, r.left()/2)
}

func (r *reader) open(n, most int) error {
	if uint(n) > uint(most) {
		return errTruncated
	}
	if r.depth++; r.depth > MaxDepth {
		return errTooDeep
	}
	return nil
}

func (r *reader) close() { r.depth-- }

// fieldName reads the key of a struct's field.
func (r *reader) fieldName() ([]byte, error) {
	if r.peek() != classString {
		return nil, r.mismatch("a field's name")
	}
	return r.raw("")
}

// ext reads the ext that is next.
func (r *reader) ext() (id int8, body []byte, err error) {
	id, n, err := r.dec.DecodeExtHeader()
	if err != nil {
		return 0, nil, err
	}
	body, err = r.take(n)
	return id, body, err
}

func (r *reader) time() (time.Time, error) {
	if r.peek() != classExt {
		return time.Time{}, r.unless("a time")
	}
	start := r.pos
	id, body, err := r.ext()
	if err != nil {
		return time.Time{}, err
	}
	if id != extTime || len(body) > 12 {
		return time.Time{}, errors.New("got an extension's value, which only that extension can read")
	}
	r.pos = start
	t, err := r.dec.DecodeTime()
	return t.UTC(), err
}

// extension reads the bytes of the named Extension, still in the message.
func (r *reader) extension(name string) ([]byte, error) {
	if r.peek() != classExt {
		return nil, r.mismatch("a " + clip(name) + " value")
	}
	id, body, err := r.ext()
	if err != nil {
		return nil, err
	}
	end := r.pos
	r.pos -= len(body)
	got, err := r.only(classString)
	if id != extOpaque || err != nil || r.pos > end || string(got) != name {
		return nil, fmt.Errorf("got a time or another extension's value, want a %s value", clip(name))
	}
	return r.take(end - r.pos)
}

// skip passes over one value, under the same limits as reading it.
func (r *reader) skip() (err error) {
	n := 0
	switch r.peek() {
	case classList:
		n, err = r.openList()
	case classMap:
		n, err = r.openMap()
		n *= 2
	default:
		return r.skipScalar()
	}
	for ; n > 0 && err == nil; n-- {
		err = r.skip()
	}
	r.close()
	return err
}

func (r *reader) skipScalar() (err error) {
	switch r.peek() {
	case classNil, classBool:
		r.pos++
	case classInt, classUint, classFloat:
		_, err = r.number()
	case classExt:
		_, _, err = r.ext()
	default:
		_, err = r.raw("a value")
	}
	return err
}
