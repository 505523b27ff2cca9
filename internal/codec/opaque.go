package codec

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"
	"unsafe"
)

const protobufModule = "github.com/seawall/seawall/rpc/protobuf"

type textPair interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

type binaryPair interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

type jsonPair interface {
	json.Marshaler
	json.Unmarshaler
}

func has[Methods any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Methods]())
}

func isProtobuf(t reflect.Type) bool {
	_, ok := reflect.PointerTo(t).MethodByName("ProtoReflect")
	return ok || has[interface{ ProtoMessage() }](t)
}

func (c *compiler) extension(t reflect.Type) Extension {
	for _, ext := range c.exts {
		if ext.Handles(t) {
			return ext
		}
	}
	return nil
}

// opaqueKind says how t is sent if not by its structure, going by t's methods, whoever declared them.
func (c *compiler) opaqueKind(t reflect.Type) Kind {
	switch {
	case c.extension(t) != nil, isProtobuf(t):
		return KindExtension
	case t == reflect.TypeFor[time.Time]():
		return KindTime
	case t == reflect.TypeFor[json.RawMessage]():
		return KindJSON
	case has[textPair](t):
		return KindText
	case has[binaryPair](t):
		return KindBinary
	case t.Kind() != reflect.Struct:
		return ""
	case t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		return KindTime
	case has[jsonPair](t) && hidesData(t):
		return KindJSON
	}
	return ""
}

// inherits reports whether t may have its marshaling methods from an embedded field, and so would send
// that field alone. A struct that only wraps a marshaler loses nothing that way.
func (c *compiler) inherits(t reflect.Type) bool {
	if t = pointee(t); t.Kind() != reflect.Struct {
		return false
	}
	for f := range t.Fields() {
		if !f.Anonymous {
			continue
		}
		inner := pointee(f.Type)
		kind := c.opaqueKind(inner)
		if kind == KindExtension || c.extension(reflect.PointerTo(inner)) != nil {
			return true
		}
		if kind != "" && (t.NumField() > 1 || inner != f.Type) {
			return true
		}
	}
	return false
}

// isOpaque reports whether a struct is sent whole, and so has no fields to promote when embedded.
func (c *compiler) isOpaque(t reflect.Type) bool {
	return (c.opaqueKind(t) != "" || c.extension(reflect.PointerTo(t)) != nil) && !c.inherits(t)
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// planOpaque plans a type that is not sent by its structure, and reports whether the type is one.
func (c *compiler) planOpaque(pl *plan) (bool, error) {
	t := pl.typ
	kind := c.opaqueKind(t)
	if kind == "" {
		return false, nil
	}
	if c.inherits(t) {
		if t.Kind() == reflect.Struct && kind != KindExtension && hidesData(t) {
			return false, unsendable(t, "its marshaling methods may be those of an embedded field; give that field a name")
		}
		return false, nil
	}
	pl.desc.Kind = kind
	switch {
	case kind == KindExtension:
		return true, c.planExtension(pl)
	case kind == KindTime:
		pl.encode, pl.decode = encodeTime, decodeTime
	case t.PkgPath() == "math/big" && t.Name() == "Float":
		return false, unsendable(t, "its text form drops its precision; use big.Rat or a string")
	case kind == KindText:
		planMarshaler(pl, classString, textMarshaler(t), textPair.UnmarshalText)
	case kind == KindBinary:
		planMarshaler(pl, classBytes, func(_ *writer, v binaryPair) ([]byte, error) { return v.MarshalBinary() }, binaryPair.UnmarshalBinary)
	case t.Kind() == reflect.Slice:
		planMarshaler(pl, classString, func(_ *writer, v *json.RawMessage) ([]byte, error) { return *v, nil }, setRawMessage)
	default:
		planMarshaler(pl, classString, func(_ *writer, v jsonPair) ([]byte, error) { return v.MarshalJSON() }, jsonPair.UnmarshalJSON)
	}
	return true, nil
}

func setRawMessage(m *json.RawMessage, text []byte) error {
	*m = bytes.Clone(text)
	return nil
}

// textMarshaler prefers AppendText, which does not allocate, unless it may be an embedded field's
// and so disagree with MarshalText.
func textMarshaler(t reflect.Type) func(*writer, textPair) ([]byte, error) {
	if !has[encoding.TextAppender](t) || embeds(t) {
		return func(_ *writer, v textPair) ([]byte, error) { return v.MarshalText() }
	}
	return func(w *writer, v textPair) ([]byte, error) {
		if w.scratch == nil {
			w.scratch = make([]byte, 0, 128)
		}
		return v.(encoding.TextAppender).AppendText(w.scratch)
	}
}

func embeds(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Anonymous {
				return true
			}
		}
	}
	return false
}

func planMarshaler[T any](pl *plan, as class, marshal func(*writer, T) ([]byte, error), unmarshal func(T, []byte) error) {
	planForeign(pl, func(w *writer, p unsafe.Pointer) error {
		b, err := marshal(w, pl.box(p).(T))
		if err != nil {
			return fmt.Errorf("marshaling %s: %w", pl.typ, err)
		}
		if as == classBytes {
			w.bytes(b)
		} else {
			w.text(b)
		}
		return nil
	}, func(r *reader, p unsafe.Pointer) error {
		b, err := r.only(as)
		if err != nil {
			return err
		}
		if pl.typ.Kind() == reflect.Map { // Its unmarshaler may have a value receiver.
			pl.at(p).Set(reflect.MakeMap(pl.typ))
		}
		if err := unmarshal(pl.box(p).(T), b); err != nil {
			return fmt.Errorf("unmarshaling %s: %w", pl.typ, err)
		}
		return nil
	})
}

func (c *compiler) planExtension(pl *plan) error {
	ext := c.extension(pl.typ)
	switch {
	case c.inAny:
		return unsendable(pl.typ, "inside `any` the receiver cannot know its type; give the field or argument that type")
	case ext == nil:
		return unsendable(pl.typ, "it is a protobuf message; send a pointer to it, with the extension in "+protobufModule)
	}
	name := ext.Name()
	pl.desc.Extension = name
	planForeign(pl, func(w *writer, p unsafe.Pointer) error {
		start := w.openExtension(name)
		buf, err := ext.Append(w.buf, pl.at(p))
		if err == nil && len(buf) < len(w.buf) {
			err = errors.New("the extension did not append to the buffer it was given")
		}
		if err != nil {
			return fmt.Errorf("encoding %s as %s: %w", pl.typ, name, err)
		}
		w.buf = buf
		w.closeExtension(start)
		return nil
	}, func(r *reader, p unsafe.Pointer) error {
		b, err := r.extension(name)
		if err != nil {
			return err
		}
		if err := r.spend(1, pointee(pl.typ).Size()); err != nil {
			return err
		}
		if err := ext.Decode(b, pl.at(p)); err != nil {
			return fmt.Errorf("decoding %s as %s: %w", pl.typ, name, err)
		}
		return nil
	})
	return nil
}

// planForeign plans around a user's code, which never sees a nil and may panic.
func planForeign(pl *plan, encode func(*writer, unsafe.Pointer) error, decode func(*reader, unsafe.Pointer) error) {
	pl.encode = func(w *writer, p unsafe.Pointer) (err error) {
		if pl.desc.Nullable && isNil(p) {
			w.null()
			return nil
		}
		defer pl.catch(&err)
		return encode(w, p)
	}
	pl.decode = func(r *reader, p unsafe.Pointer) (err error) {
		if r.null() {
			return nil
		}
		defer pl.catch(&err)
		return decode(r, p)
	}
}

func (pl *plan) catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the marshaling code of %s panicked: %v", pl.typ, cause)
	}
}
