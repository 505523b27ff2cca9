package codec

import (
	"bytes"
	"reflect"
	"unsafe"
)

// slice is the layout of every Go slice.
type slice struct {
	data     unsafe.Pointer
	len, cap int
}

func (c *compiler) planList(pl *plan) error {
	elem, err := c.compile(pl.typ.Elem())
	if err != nil {
		return within(err, "[]")
	}
	ofBytes := elem.desc.Kind == KindUint && elem.size == 1
	switch isSlice := pl.typ.Kind() == reflect.Slice; {
	case isSlice && ofBytes:
		pl.desc.Kind, pl.encode, pl.decode = KindBytes, encodeBytes, decodeBytes
	case isSlice:
		planSlice(pl, elem)
	case ofBytes:
		planByteArray(pl)
	default:
		planArray(pl, elem)
	}
	return nil
}

func encodeBytes(w *writer, p unsafe.Pointer) error {
	if isNil(p) {
		w.null()
	} else {
		w.bytes(*(*[]byte)(p))
	}
	return nil
}

func decodeBytes(r *reader, p unsafe.Pointer) error {
	b, err := r.raw("bytes")
	*(*[]byte)(p) = bytes.Clone(b)
	return err
}

func planByteArray(pl *plan) {
	n := pl.typ.Len()
	pl.desc.Kind, pl.desc.Len = KindByteArray, n
	pl.encode = func(w *writer, p unsafe.Pointer) error {
		w.bytes(unsafe.Slice((*byte)(p), n))
		return nil
	}
	pl.decode = func(r *reader, p unsafe.Pointer) error {
		b, err := r.fixed(n)
		copy(unsafe.Slice((*byte)(p), n), b)
		return err
	}
}

func planArray(pl, elem *plan) {
	n := pl.typ.Len()
	pl.desc.Kind, pl.desc.Len, pl.desc.Elem = KindArray, n, elem.index
	pl.encode = func(w *writer, p unsafe.Pointer) error { return elem.encodeEach(w, p, n) }
	pl.decode = func(r *reader, p unsafe.Pointer) error {
		if r.null() {
			return nil
		}
		if err := r.openExactly(n, "elements"); err != nil {
			return err
		}
		return elem.decodeEach(r, p, n)
	}
}

func planSlice(pl, elem *plan) {
	pl.desc.Kind, pl.desc.Elem = KindList, elem.index
	pl.encode = func(w *writer, p unsafe.Pointer) error {
		s := (*slice)(p)
		if s.data == nil {
			w.null()
			return nil
		}
		return elem.encodeEach(w, s.data, s.len)
	}
	fill := sliceMaker(pl)
	pl.decode = func(r *reader, p unsafe.Pointer) error {
		if r.null() {
			return nil
		}
		n, err := r.openList()
		if err != nil {
			return err
		}
		if err := r.spend(n, elem.size); err != nil {
			return err
		}
		fill(p, n)
		return elem.decodeEach(r, (*slice)(p).data, n)
	}
}

// sliceMaker returns a function that sets the nil slice at p to n zero elements, in one allocation.
func sliceMaker(pl *plan) func(p unsafe.Pointer, n int) {
	switch pl.typ.Elem() {
	case reflect.TypeFor[string]():
		return makeSlice[string]
	case reflect.TypeFor[int]():
		return makeSlice[int]
	case reflect.TypeFor[int64]():
		return makeSlice[int64]
	case reflect.TypeFor[float64]():
		return makeSlice[float64]
	}
	empty := reflect.MakeSlice(pl.typ, 0, 0).UnsafePointer()
	return func(p unsafe.Pointer, n int) {
		(*slice)(p).data = empty
		pl.at(p).Grow(n) // reflect.MakeSlice would allocate a header too.
		(*slice)(p).len = n
	}
}

func makeSlice[T any](p unsafe.Pointer, n int) { *(*[]T)(p) = make([]T, n) }

// encodeEach writes the n values that start at p as a list.
func (pl *plan) encodeEach(w *writer, p unsafe.Pointer, n int) error {
	if err := w.openList(n); err != nil {
		return err
	}
	for i := range n {
		w.reserve(0)
		if err := pl.encode(w, unsafe.Add(p, uintptr(i)*pl.size)); err != nil {
			return inElement(err, i)
		}
	}
	w.close()
	return nil
}

// decodeEach reads the n values of an open list, and closes it.
func (pl *plan) decodeEach(r *reader, p unsafe.Pointer, n int) error {
	for i := range n {
		if err := pl.decode(r, unsafe.Add(p, uintptr(i)*pl.size)); err != nil {
			return inElement(err, i)
		}
	}
	r.close()
	return nil
}
