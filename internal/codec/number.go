package codec

import (
	"fmt"
	"math"
)

// number is any number on the wire. Its conversions are exact or fail.
type number struct {
	class class // classInt, classFloat, or classUint only above math.MaxInt64
	bits  uint64
}

func intNumber(n int64) number     { return number{classInt, uint64(n)} }
func floatNumber(f float64) number { return number{classFloat, math.Float64bits(f)} }

func uintNumber(n uint64) number {
	if n > math.MaxInt64 {
		return number{classUint, n}
	}
	return number{classInt, n}
}

func (r *reader) number() (number, error) {
	switch r.peek() {
	case classInt:
		n, err := r.dec.DecodeInt64()
		return intNumber(n), err
	case classUint:
		n, err := r.dec.DecodeUint64()
		return uintNumber(n), err
	case classFloat:
		f, err := r.dec.DecodeFloat64()
		return floatNumber(f), err
	default:
		return intNumber(0), r.unless("a number")
	}
}

func (w *writer) number(n number) {
	switch n.class {
	case classInt:
		w.int(int64(n.bits))
	case classUint:
		w.uint(n.bits)
	default:
		w.float64(math.Float64frombits(n.bits))
	}
}

// value is the number as an int64, a uint64 or a float64.
func (n number) value() any {
	switch n.class {
	case classInt:
		return int64(n.bits)
	case classUint:
		return n.bits
	default:
		return math.Float64frombits(n.bits)
	}
}

// whole turns a float into an integer if it is one.
func (n number) whole() number {
	if n.class != classFloat {
		return n
	}
	switch f := math.Float64frombits(n.bits); {
	case f != math.Trunc(f), f < -(1 << 63), f >= 1<<64:
		return n
	case f < 0:
		return intNumber(int64(f))
	default:
		return uintNumber(uint64(f))
	}
}

func (n number) signed(width int) (int64, error) {
	m := n.whole()
	v := int64(m.bits)
	if high := v >> uint(width-1); m.class != classInt || high != 0 && high != -1 {
		return 0, n.misfit("int", width)
	}
	return v, nil
}

func (n number) unsigned(width int) (uint64, error) {
	m := n.whole()
	if m.class == classFloat || m.class == classInt && int64(m.bits) < 0 || m.bits>>uint(width) != 0 {
		return 0, n.misfit("uint", width)
	}
	return m.bits, nil
}

func (n number) float(width int) (float64, error) {
	f := math.Float64frombits(n.bits)
	if n.class != classFloat {
		if f = float64(n.bits); n.class == classInt {
			f = float64(int64(n.bits))
		}
		if floatNumber(f).whole() != n {
			return 0, n.misfit("float", width)
		}
	}
	if width == 32 && float64(float32(f)) != f && !math.IsNaN(f) {
		return 0, n.misfit("float", width)
	}
	return f, nil
}

func (n number) misfit(kind string, width int) error {
	return fmt.Errorf("%v does not fit %s%d", n.value(), kind, width)
}
