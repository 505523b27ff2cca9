package codec

import "github.com/vmihailenco/msgpack/v5/msgpcode"

// class is what a value's first byte says it is.
type class uint8

const (
	classEnd class = iota // no byte is left
	classInvalid
	classNil
	classBool
	classInt
	classUint // 64 bits, so perhaps too large for int64
	classFloat
	classString
	classBytes
	classList
	classMap
	classExt
)

// classes is classOf as a table, never written again.
var classes = func() (table [256]class) {
	for c := range table {
		table[c] = classOf(byte(c))
	}
	return table
}()

func classOf(c byte) class {
	switch {
	case c == msgpcode.Nil:
		return classNil
	case c == msgpcode.True, c == msgpcode.False:
		return classBool
	case c == msgpcode.Uint64:
		return classUint
	case msgpcode.IsFixedNum(c), c >= msgpcode.Uint8 && c <= msgpcode.Int64:
		return classInt
	case c == msgpcode.Float, c == msgpcode.Double:
		return classFloat
	case msgpcode.IsString(c):
		return classString
	case msgpcode.IsBin(c):
		return classBytes
	case msgpcode.IsFixedArray(c), c == msgpcode.Array16, c == msgpcode.Array32:
		return classList
	case msgpcode.IsFixedMap(c), c == msgpcode.Map16, c == msgpcode.Map32:
		return classMap
	case msgpcode.IsExt(c):
		return classExt
	}
	return classInvalid
}

func (c class) String() string {
	return [...]string{
		classEnd: "nothing", classInvalid: "a byte that is not MessagePack", classNil: "nil", classBool: "a bool",
		classInt: "a number", classUint: "a number", classFloat: "a number", classString: "a string",
		classBytes: "bytes", classList: "a list", classMap: "a map or struct", classExt: "a time or an extension's value",
	}[c]
}
