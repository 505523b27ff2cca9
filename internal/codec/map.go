package codec

import (
	"errors"
	"reflect"
	"unsafe"
)

var errBadKey = errors.New("a key of type any must be a bool, a number, a string or a time")

// entries is what a map's plan does between the header and the end.
type entries struct {
	count  func(p unsafe.Pointer) int
	encode func(w *writer, p unsafe.Pointer) error
	decode func(r *reader, p unsafe.Pointer, n int) error
}

func (c *compiler) planMap(pl *plan) error {
	key, err := c.compile(pl.typ.Key())
	if err != nil {
		return inKey(err)
	}
	if err := c.checkKey(key); err != nil {
		return inKey(err)
	}
	elem, err := c.compile(pl.typ.Elem())
	if err != nil {
		return within(err, "[]")
	}
	pl.desc.Kind, pl.desc.Key, pl.desc.Elem = KindMap, key.index, elem.index
	each := entriesOf(pl, key, elem)
	pl.encode = func(w *writer, p unsafe.Pointer) error {
		if isNil(p) {
			w.null()
			return nil
		}
		if err := w.openMap(each.count(p)); err != nil {
			return err
		}
		defer w.close()
		return each.encode(w, p)
	}
	pl.decode = func(r *reader, p unsafe.Pointer) error {
		if r.null() {
			return nil
		}
		n, err := r.openMap()
		if err != nil {
			return err
		}
		defer r.close()
		if err := r.spendMap(n, key.size+elem.size); err != nil {
			return err
		}
		return each.decode(r, p, n)
	}
	return nil
}

// checkKey refuses keys that the receiver could not look up.
func (c *compiler) checkKey(key *plan) error {
	if c.holdsPointer(key.typ) {
		return unsendable(key.typ, "a pointer in a map's key loses its identity; key the map by a value")
	}
	switch key.desc.Kind {
	case KindStruct, KindArray, KindByteArray, KindBinary:
		if c.inAny {
			return errBadKey
		}
	default:
	}
	return nil
}

func (c *compiler) holdsPointer(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return c.holdsPointer(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !c.isOpaque(t) && c.holdsPointer(f.Type) {
				return true
			}
		}
		return false
	default:
		return t.Kind() == reflect.Pointer
	}
}

func entriesOf(pl, key, elem *plan) entries {
	switch reflect.MapOf(key.typ, elem.typ) { // the underlying type
	case reflect.TypeFor[map[string]string]():
		return nativeEntries[string](elem)
	case reflect.TypeFor[map[string]int]():
		return nativeEntries[int](elem)
	case reflect.TypeFor[map[string]int64]():
		return nativeEntries[int64](elem)
	case reflect.TypeFor[map[string]float64]():
		return nativeEntries[float64](elem)
	case reflect.TypeFor[map[string]bool]():
		return nativeEntries[bool](elem)
	case reflect.TypeFor[map[string]any]():
		return nativeEntries[any](elem)
	}
	return reflectedEntries(pl, key, elem)
}

// nativeEntries serves the commonest maps without reflection.
func nativeEntries[V any](elem *plan) entries {
	return entries{
		count: func(p unsafe.Pointer) int { return len(*(*map[string]V)(p)) },
		encode: func(w *writer, p unsafe.Pointer) error {
			cell := elem.borrow()
			defer elem.giveBack(cell)
			for k, v := range *(*map[string]V)(p) {
				w.reserve(0)
				w.string(k)
				*(*V)(cell) = v
				if err := elem.encode(w, cell); err != nil {
					return inEntry(err, k)
				}
			}
			return nil
		},
		decode: func(r *reader, p unsafe.Pointer, n int) error {
			cell := elem.borrow()
			defer elem.giveBack(cell)
			m := make(map[string]V, n)
			*(*map[string]V)(p) = m
			for i := range n {
				k, err := r.string()
				if err != nil {
					return inKey(err)
				}
				if err := elem.decode(r, cell); err != nil { // Each of these types overwrites the cell wholly.
					return inEntry(err, k)
				}
				if m[k] = *(*V)(cell); len(m) <= i {
					return inEntry(errDuplicate, k)
				}
			}
			return nil
		},
	}
}

func reflectedEntries(pl, key, elem *plan) entries {
	// Only an interface, alone or inside a struct or an array, can hold what cannot be hashed.
	kind := key.typ.Kind()
	mayNotHash := kind == reflect.Interface || kind == reflect.Struct || kind == reflect.Array
	return entries{
		count: func(p unsafe.Pointer) int { return pl.at(p).Len() },
		encode: func(w *writer, p unsafe.Pointer) error {
			kp, vp := key.borrow(), elem.borrow()
			defer key.giveBack(kp)
			defer elem.giveBack(vp)
			k, v := key.at(kp), elem.at(vp)
			var it reflect.MapIter
			for it.Reset(pl.at(p)); it.Next(); {
				k.SetIterKey(&it)
				v.SetIterValue(&it)
				w.reserve(0)
				start := len(w.buf)
				if err := key.encode(w, kp); err != nil {
					return inKey(err)
				}
				if kind == reflect.Interface && !classes[w.buf[start]].hashable() {
					return inKey(errBadKey)
				}
				if err := elem.encode(w, vp); err != nil {
					return inEntry(err, k.Interface())
				}
			}
			return nil
		},
		decode: func(r *reader, p unsafe.Pointer, n int) error {
			kp, vp := key.borrow(), elem.borrow()
			defer key.giveBack(kp)
			defer elem.giveBack(vp)
			k, v := key.at(kp), elem.at(vp)
			m := reflect.MakeMapWithSize(pl.typ, n)
			*(*unsafe.Pointer)(p) = m.UnsafePointer()
			for i := range n {
				if err := key.decode(r, kp); err != nil {
					return inKey(err)
				}
				if mayNotHash && !k.Comparable() {
					return inKey(errBadKey)
				}
				if err := elem.decode(r, vp); err != nil {
					return inEntry(err, k.Interface())
				}
				if m.SetMapIndex(k, v); m.Len() <= i {
					return inEntry(errDuplicate, k.Interface())
				}
				k.SetZero()
				v.SetZero()
			}
			return nil
		},
	}
}

// hashable reports whether a value of this class, decoded into `any`, can be a map's key.
func (c class) hashable() bool { return c != classList && c != classMap && c != classBytes }
