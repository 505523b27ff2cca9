package codec

import (
	"bytes"
	"reflect"
	"sync"
	"unsafe"
)

const (
	anySize   = unsafe.Sizeof(any(nil))
	sliceSize = unsafe.Sizeof(slice{})
)

func (c *compiler) planAny(pl *plan) {
	exts, boxed := c.exts, c.boxed
	pl.desc.Kind = KindAny
	pl.encode = func(w *writer, p unsafe.Pointer) error {
		switch v := (*(*any)(p)).(type) {
		case nil:
			w.null()
		case string:
			w.string(v)
		case bool:
			w.bool(v)
		case int:
			w.int(int64(v))
		case int64:
			w.int(v)
		case float64:
			w.float64(v)
		default:
			inner, err := boxedPlan(reflect.TypeOf(v), exts, boxed)
			if err != nil {
				return err
			}
			return inner.encodeBoxed(w, v)
		}
		return nil
	}
	pl.decode = func(r *reader, p unsafe.Pointer) (err error) {
		*(*any)(p), err = r.untyped()
		return err
	}
}

func boxedPlan(t reflect.Type, exts []Extension, boxed *sync.Map) (*plan, error) {
	if pl, ok := boxed.Load(t); ok {
		return pl.(*plan), nil
	}
	c := newCompiler(exts, boxed)
	c.inAny = true
	pl, err := c.compile(t)
	if err != nil {
		return nil, err
	}
	boxed.Store(t, pl)
	return pl, nil
}

func (pl *plan) encodeBoxed(w *writer, v any) error {
	// An interface that points to itself opens no list or map, so depth alone would not stop it.
	if w.boxes++; w.boxes > 2*MaxDepth {
		return errTooDeep
	}
	cell := pl.borrow()
	pl.at(cell).Set(reflect.ValueOf(v))
	err := pl.encode(w, cell)
	pl.giveBack(cell)
	w.boxes--
	return err
}

// untyped reads a value of unknown type as nil, bool, int64, uint64 (above math.MaxInt64 only), float64, string,
// []byte, time.Time, []any or map[any]any. A map whose keys are all strings is a map[string]any.
func (r *reader) untyped() (any, error) {
	switch r.peek() {
	case classBool:
		return r.bool()
	case classInt, classUint, classFloat:
		n, err := r.number()
		return n.value(), err
	case classString:
		r.memory -= int64(anySize)
		return r.string()
	case classBytes:
		r.memory -= int64(sliceSize)
		b, err := r.raw("")
		return bytes.Clone(b), err
	case classExt:
		return r.time()
	case classList:
		return r.untypedList()
	case classMap:
		return r.untypedMap()
	default:
		return nil, r.unless("a value")
	}
}

func (r *reader) untypedList() (any, error) {
	n, err := r.openList()
	if err != nil {
		return nil, err
	}
	r.memory -= int64(sliceSize)
	if err := r.spend(n, anySize); err != nil {
		return nil, err
	}
	list := make([]any, n)
	for i := range list {
		if list[i], err = r.untyped(); err != nil {
			return nil, inElement(err, i)
		}
	}
	r.close()
	return list, nil
}

func (r *reader) untypedMap() (any, error) {
	n, err := r.openDynamicMap()
	if err != nil {
		return nil, err
	}
	defer r.close()
	value := r.untyped
	key := func() (any, error) {
		if !r.peek().hashable() {
			return nil, errBadKey
		}
		return value()
	}
	if n > 0 && r.peek() != classString {
		m := make(map[any]any, n)
		return m, fillMap(m, n, key, value)
	}
	m := make(map[string]any, n)
	for len(m) < n && r.peek() == classString {
		if err := fillMap(m, 1, r.string, value); err != nil {
			return nil, err
		}
	}
	if len(m) == n {
		return m, nil
	}
	if err := r.spendMap(n, 2*anySize); err != nil {
		return nil, err
	}
	mixed := make(map[any]any, n)
	for k, v := range m {
		mixed[k] = v
	}
	return mixed, fillMap(mixed, n-len(m), key, value)
}

// openDynamicMap begins a map that will be held as map[any]any.
func (r *reader) openDynamicMap() (int, error) {
	n, err := r.openMap()
	if err != nil {
		return 0, err
	}
	return n, r.spendMap(n, 2*anySize)
}

// fillMap adds n entries to m.
func fillMap[K comparable](m map[K]any, n int, key func() (K, error), value func() (any, error)) error {
	for range n {
		k, err := key()
		if err != nil {
			return inKey(err)
		}
		v, err := value()
		if err != nil {
			return inEntry(err, k)
		}
		before := len(m)
		if m[k] = v; len(m) == before {
			return inEntry(errDuplicate, k)
		}
	}
	return nil
}
