package codec

import (
	"fmt"
	"reflect"
	"time"
	"unsafe"
)

// datum is one value on its way between the wire and a tree or JSON: a whole leaf, or the start of a list or a map.
// A Schema's conversions are written once, for it.
type datum struct {
	number         // its class is the datum's, and classExt is a time; true has the bits 1
	text    string // of a string or bytes; it may share memory with the input
	literal string // as JSON wrote it, if it did: a list's or a map's is its bracket, and a number has nothing else
	node    any    // in the tree, if it came from one; a time always has it
}

func nilDatum() datum { return datum{number: number{class: classNil}} }

func textDatum(c class, text string) datum { return datum{number: number{class: c}, text: text} }

func boolDatum(b bool) datum {
	if b {
		return datum{number: number{classBool, 1}}
	}
	return datum{number: number{classBool, 0}}
}

// view and bytesOf convert without copying. The bytes must not change while the result is in use.
func view(b []byte) string    { return unsafe.String(unsafe.SliceData(b), len(b)) }
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func datumOf(node any) (v datum) {
	switch node := node.(type) {
	case nil:
		v.class = classNil
	case bool:
		v = boolDatum(node)
	case string:
		v = textDatum(classString, node)
	case []byte:
		v = textDatum(classBytes, view(node))
	case time.Time:
		v.class = classExt
	case []any:
		v.class = classList
	case Record, map[any]any, map[string]any:
		v.class = classMap
	default:
		v.number = numberIn(reflect.ValueOf(node))
	}
	v.node = node
	return v
}

func numberIn(v reflect.Value) number {
	switch {
	case v.CanInt():
		return intNumber(v.Int())
	case v.CanUint():
		return uintNumber(v.Uint())
	case v.CanFloat():
		return floatNumber(v.Float())
	}
	return number{class: classInvalid}
}

// boxed is a leaf as a tree holds it.
func (v *datum) boxed() any {
	switch v.class {
	case classBool:
		return v.bits != 0
	case classInt, classUint, classFloat:
		return v.value()
	case classString:
		return string(bytesOf(v.text))
	case classBytes:
		return []byte(v.text)
	default:
		return v.node
	}
}

func (v *datum) fromJSON() bool { return v.literal != "" }

func (v *datum) mismatch(want string) error {
	switch v.class {
	case classInvalid, classExt:
		return fmt.Errorf("got %T, want %s", v.node, want)
	case classMap:
		return fmt.Errorf("got a map, want %s", want)
	default:
		return fmt.Errorf("got %s, want %s", v.class, want)
	}
}
