package codec

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// compiler makes the plans of one type and all that it contains.
type compiler struct {
	exts  []Extension
	boxed *sync.Map // reflect.Type to *plan, for the types met inside `any`
	inAny bool      // the receiver will not know the type
	known map[reflect.Type]*plan
	plans []*plan
}

func newCompiler(exts []Extension, boxed *sync.Map) *compiler {
	return &compiler{exts: exts, boxed: boxed, known: map[reflect.Type]*plan{}}
}

func (c *compiler) schema(root *plan) *Schema {
	s := &Schema{Root: root.index}
	for _, pl := range c.plans {
		s.Types = append(s.Types, pl.desc)
	}
	return s
}

func (c *compiler) newPlan(t reflect.Type) *plan {
	pl := &plan{typ: t, size: t.Size(), pointer: reflect.Zero(reflect.PointerTo(t)).Interface(), index: len(c.plans)}
	pl.desc.Name = t.String()
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		pl.desc.Nullable = true
	default:
	}
	c.plans = append(c.plans, pl)
	return pl
}

func (c *compiler) compile(t reflect.Type) (*plan, error) {
	if t == nil {
		return nil, errors.New("there is no type to send")
	}
	if pl, ok := c.known[t]; ok {
		return pl, nil
	}
	pl := c.newPlan(t)
	c.known[t] = pl
	if done, err := c.planOpaque(pl); done || err != nil {
		return pl, err
	}
	return pl, c.planByKind(pl)
}

func (c *compiler) planByKind(pl *plan) error {
	switch t := pl.typ; t.Kind() {
	case reflect.Pointer:
		return c.planPointer(pl)
	case reflect.Slice, reflect.Array:
		return c.planList(pl)
	case reflect.Map:
		return c.planMap(pl)
	case reflect.Struct:
		return c.planStruct(pl)
	case reflect.Interface:
		if t.NumMethod() > 0 {
			return unsendable(t, "the receiver cannot know the type behind an interface; use a concrete type")
		}
		c.planAny(pl)
		return nil
	case reflect.Complex64, reflect.Complex128:
		return unsendable(t, "use a struct of two floats")
	default:
		if !planScalar(pl) {
			return unsendable(t, "it means nothing in another process; remove it, or tag its field `msgpack:\"-\"`")
		}
		return nil
	}
}

func unsendable(t reflect.Type, fix string) error { return fmt.Errorf("cannot send %s: %s", t, fix) }

func (c *compiler) planPointer(pl *plan) error {
	target := pl.typ.Elem()
	if target.Kind() == reflect.Pointer {
		return unsendable(pl.typ, "its two nils would arrive as one; use a single pointer")
	}
	elem, err := c.compile(target)
	if err != nil {
		return err
	}
	pl.desc.Kind, pl.desc.Elem = KindPointer, elem.index
	pl.encode = func(w *writer, p unsafe.Pointer) error {
		if p = *(*unsafe.Pointer)(p); p == nil {
			w.null()
			return nil
		}
		if elem.desc.Nullable && isNil(p) {
			return w.empty(elem.desc.Kind)
		}
		return elem.encode(w, p)
	}
	pl.decode = func(r *reader, p unsafe.Pointer) error {
		if r.null() {
			return nil
		}
		value, err := r.allocate(target)
		if err != nil {
			return err
		}
		*(*unsafe.Pointer)(p) = value
		return elem.decode(r, value)
	}
	return nil
}

// empty stands for a nil slice or map behind a pointer. Sending nil would lose that the pointer was set.
func (w *writer) empty(k Kind) (err error) {
	switch k {
	case KindList:
		err = w.openList(0)
		w.close()
	case KindMap:
		err = w.openMap(0)
		w.close()
	case KindBytes:
		w.bytes(nil)
	default:
		w.null()
	}
	return err
}
