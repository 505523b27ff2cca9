// Package codec owns values on the wire, and the description of their types.
//
// Values are MessagePack. A [Codec] is a plan compiled once for a Go type; a [Schema] describes that type to
// programs that do not have it. Both treat their input as hostile.
package codec

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// MaxDepth is how many lists, maps and structs may enclose one another.
const MaxDepth = 100

// Extension sends some Go types as opaque bytes. A nil pointer is sent as nil without asking the Extension.
type Extension interface {
	// Name travels with every value, so that only the same extension reads it.
	Name() string
	// Handles reports whether the extension sends t. It is asked of a pointer type before the type pointed to.
	Handles(t reflect.Type) bool
	// Append appends the bytes of v to dst.
	Append(dst []byte, v reflect.Value) ([]byte, error)
	// Decode sets v, which is settable and zero. It must neither keep nor change data.
	Decode(data []byte, v reflect.Value) error
}

// Codec encodes and decodes one Go type. It is safe for concurrent use.
type Codec struct {
	root    *plan
	schema  *Schema
	writers sync.Pool
	readers sync.Pool
}

// Compile returns the Codec for t, or an error that names the part of t which cannot be sent.
func Compile(t reflect.Type, exts ...Extension) (*Codec, error) {
	c := newCompiler(exts, new(sync.Map))
	root, err := c.compile(t)
	if err != nil {
		return nil, within(err, fmt.Sprint(t))
	}
	return newCodec(root, c.schema(root)), nil
}

// CompileArgs returns the Codec for a method's arguments: the exported fields of the struct tuple, in order.
// On the wire they are an array of exactly that many.
func CompileArgs(tuple reflect.Type, exts ...Extension) (*Codec, error) {
	c := newCompiler(exts, new(sync.Map))
	root, err := c.compileArgs(tuple)
	if err != nil {
		return nil, err
	}
	return newCodec(root, c.schema(root)), nil
}

func newCodec(root *plan, schema *Schema) *Codec {
	c := &Codec{root: root, schema: schema}
	c.writers.New = func() any { return newWriter(nil) }
	c.readers.New = func() any { return newReader(nil) }
	return c
}

// Schema describes the Codec's type. The caller must not change it.
func (c *Codec) Schema() *Schema { return c.schema }

// Room supplies the memory that a large encoding grows into.
type Room interface {
	// Grow returns a copy of contents with room for n more bytes. It may recycle the original.
	Grow(contents []byte, n int) []byte
}

// Append appends the encoding of v, which is addressable and of the compiled type, to dst.
// It may write anywhere in dst's spare capacity. With an error it returns dst as it was.
func (c *Codec) Append(dst []byte, v reflect.Value) ([]byte, error) { return c.AppendIn(nil, dst, v) }

// AppendIn is Append with memory from room, unless that is nil. After an error dst may have been recycled.
func (c *Codec) AppendIn(room Room, dst []byte, v reflect.Value) ([]byte, error) {
	if !v.CanAddr() || v.Type() != c.root.typ {
		return dst, c.misuse(v)
	}
	w := c.writers.Get().(*writer)
	w.buf, w.room, w.depth, w.boxes = dst, room, 0, 0
	out, err := w.finish(dst, c.root.encode(w, unsafe.Pointer(v.UnsafeAddr())))
	c.writers.Put(w)
	return out, err
}

// Decode overwrites v, which is addressable and of the compiled type, with the value in data.
// The value shares no memory with data. After an error v is zero.
func (c *Codec) Decode(data []byte, v reflect.Value) error {
	if !v.CanSet() || v.Type() != c.root.typ {
		return c.misuse(v)
	}
	v.SetZero()
	r := c.readers.Get().(*reader)
	r.reset(data)
	err := r.finish(c.root.decode(r, unsafe.Pointer(v.UnsafeAddr())))
	c.readers.Put(r)
	if err != nil {
		v.SetZero()
	}
	return err
}

func (c *Codec) misuse(v reflect.Value) error {
	if !v.IsValid() || v.Type() == c.root.typ {
		return fmt.Errorf("the codec needs an addressable %s", c.root.typ)
	}
	return fmt.Errorf("the codec for %s was given %s", c.root.typ, v.Type())
}
