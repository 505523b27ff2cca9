package codec

import (
	"math"
	"reflect"
	"time"
	"unsafe"
)

// planScalar plans a bool, a number or a string, and reports whether the type is one.
func planScalar(pl *plan) bool {
	switch pl.typ.Kind() {
	case reflect.Bool:
		pl.desc.Kind, pl.encode, pl.decode = KindBool, encodeBool, decodeBool
	case reflect.String:
		pl.desc.Kind, pl.encode, pl.decode = KindString, encodeString, decodeString
	case reflect.Int:
		planInt[int](pl)
	case reflect.Int8:
		planInt[int8](pl)
	case reflect.Int16:
		planInt[int16](pl)
	case reflect.Int32:
		planInt[int32](pl)
	case reflect.Int64:
		planInt[int64](pl)
	case reflect.Uint:
		planUint[uint](pl)
	case reflect.Uint8:
		planUint[uint8](pl)
	case reflect.Uint16:
		planUint[uint16](pl)
	case reflect.Uint32:
		planUint[uint32](pl)
	case reflect.Uint64:
		planUint[uint64](pl)
	case reflect.Float32:
		planFloat[float32](pl)
	case reflect.Float64:
		planFloat[float64](pl)
	default:
		return false
	}
	if pl.typ == reflect.TypeFor[time.Duration]() {
		pl.desc.Kind = KindDuration
	}
	return true
}

func encodeBool(w *writer, p unsafe.Pointer) error {
	w.bool(*(*bool)(p))
	return nil
}

func decodeBool(r *reader, p unsafe.Pointer) (err error) {
	*(*bool)(p), err = r.bool()
	return err
}

func encodeString(w *writer, p unsafe.Pointer) error {
	w.string(*(*string)(p))
	return nil
}

func decodeString(r *reader, p unsafe.Pointer) (err error) {
	*(*string)(p), err = r.string()
	return err
}

func encodeTime(w *writer, p unsafe.Pointer) error {
	w.time(*(*time.Time)(p))
	return nil
}

func decodeTime(r *reader, p unsafe.Pointer) (err error) {
	*(*time.Time)(p), err = r.time()
	return err
}

// small reads a number from 0 to 127, if one is next. It is its own code, and fits every type.
func (r *reader) small() (byte, bool) {
	if r.pos < len(r.data) && r.data[r.pos] <= math.MaxInt8 {
		r.pos++
		return r.data[r.pos-1], true
	}
	return 0, false
}

func planInt[T int | int8 | int16 | int32 | int64](pl *plan) {
	width := pl.typ.Bits()
	pl.desc.Kind, pl.desc.Bits = KindInt, width
	pl.encode = func(w *writer, p unsafe.Pointer) error {
		w.int(int64(*(*T)(p)))
		return nil
	}
	pl.decode = decodeNumber[T](width, number.signed)
}

func planUint[T uint | uint8 | uint16 | uint32 | uint64](pl *plan) {
	width := pl.typ.Bits()
	pl.desc.Kind, pl.desc.Bits = KindUint, width
	pl.encode = func(w *writer, p unsafe.Pointer) error {
		w.uint(uint64(*(*T)(p)))
		return nil
	}
	pl.decode = decodeNumber[T](width, number.unsigned)
}

func planFloat[T float32 | float64](pl *plan) {
	width := pl.typ.Bits()
	pl.desc.Kind, pl.desc.Bits = KindFloat, width
	pl.encode = func(w *writer, p unsafe.Pointer) error {
		if width == 32 {
			w.float32(float32(*(*T)(p)))
		} else {
			w.float64(float64(*(*T)(p)))
		}
		return nil
	}
	pl.decode = decodeNumber[T](width, number.float)
}

type numeric interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// decodeNumber decodes a T by way of the widest type of its family, into which fit converts exactly.
func decodeNumber[T, Wide numeric](width int, fit func(number, int) (Wide, error)) func(*reader, unsafe.Pointer) error {
	return func(r *reader, p unsafe.Pointer) error {
		if n, ok := r.small(); ok {
			*(*T)(p) = T(n)
			return nil
		}
		n, err := r.number()
		if err != nil {
			return err
		}
		v, err := fit(n, width)
		*(*T)(p) = T(v)
		return err
	}
}
