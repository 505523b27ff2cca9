package codec

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unsafe"
)

func (c *compiler) compileArgs(tuple reflect.Type) (*plan, error) {
	if tuple == nil || tuple.Kind() != reflect.Struct {
		return nil, fmt.Errorf("arguments must be the fields of a struct, not %v", tuple)
	}
	pl := c.newPlan(tuple)
	pl.desc.Kind, pl.desc.Name = KindArgs, ""
	var args []field
	for sf := range tuple.Fields() {
		if !sf.IsExported() {
			continue
		}
		arg, err := c.compile(sf.Type)
		if err != nil {
			return nil, inArgument(err, len(args))
		}
		args = append(args, field{plan: arg, offset: sf.Offset})
		// By position, so that both forms of a contract have one schema.
		pl.desc.Fields = append(pl.desc.Fields, Field{Name: strconv.Itoa(len(args)), Type: arg.index})
	}
	pl.encode = func(w *writer, p unsafe.Pointer) error {
		if err := w.openList(len(args)); err != nil {
			return err
		}
		for i := range args {
			if err := args[i].plan.encode(w, unsafe.Add(p, args[i].offset)); err != nil {
				return inArgument(err, i)
			}
		}
		return nil
	}
	pl.decode = func(r *reader, p unsafe.Pointer) error {
		if err := r.openExactly(len(args), "arguments"); err != nil {
			return err
		}
		for i := range args {
			if err := args[i].plan.decode(r, unsafe.Add(p, args[i].offset)); err != nil {
				return inArgument(err, i)
			}
		}
		return nil
	}
	return pl, nil
}

// Argument returns the encoded n-th argument, counting from 1, as a part of args.
func Argument(args []byte, n int) ([]byte, bool) {
	r := newReader(args)
	if !r.seekArgument(n) {
		return nil, false
	}
	start := r.pos
	if r.skip() != nil {
		return nil, false
	}
	return args[start:r.pos:r.pos], true
}

func (r *reader) seekArgument(n int) bool {
	count, err := r.openList()
	if err != nil || n < 1 || n > count {
		return false
	}
	for range n - 1 {
		if r.skip() != nil {
			return false
		}
	}
	return true
}

// seekKey enters a map and stops at the value of a key.
func (r *reader) seekKey(name string) (found bool, err error) {
	if r.null() {
		return false, nil
	}
	n, err := r.openMap()
	for ; n > 0 && err == nil; n-- {
		var key []byte
		if key, err = r.raw("a string"); err != nil || string(key) == name {
			return err == nil, err
		}
		err = r.skip()
	}
	return false, err
}

// Text returns a scalar among encoded arguments as text. s is the arguments' schema. The path is an argument's
// number and then any fields (by wire or Go name) or string keys: "1", "1.Owner.ID".
//
// The text is what the handler will see, however it was encoded: a field that was left out is its zero value.
// There is none for a nil, a list, a map or a struct.
func (s *Schema) Text(args []byte, path string) (string, bool) {
	first, rest, more := strings.Cut(path, ".")
	n, err := strconv.Atoi(first)
	root := s.root()
	d := decoder{reader: newReader(args), lookup: lookup{schema: s}, json: true}
	if err != nil || root.Kind != KindArgs || n > len(root.Fields) || !d.seekArgument(n) {
		return "", false
	}
	t, present := s.at(root.Fields[n-1].Type), true
	for more {
		var name string
		name, rest, more = strings.Cut(rest, ".")
		if t, present = d.step(t, name, present); t == nil {
			return "", false
		}
	}
	var v any
	switch kind := s.target(t).Kind; {
	case kind == KindStruct, kind == KindList, kind == KindArray, kind == KindMap:
		return "", false
	case kind == KindAny && present && (d.peek() == classList || d.peek() == classMap):
		return "", false
	case present:
		v, err = d.value(t)
	default:
		v, err = d.zero(t)
	}
	if err != nil || v == nil {
		return "", false
	}
	text, err := scalarText(v)
	return text, err == nil
}

// step moves into a field or an entry, and returns its type, or nil if there is none.
// present says whether the value is in the message at all.
func (d *decoder) step(t *Type, name string, present bool) (_ *Type, stillPresent bool) {
	if t.Nullable && (!present || d.peek() == classNil) {
		return nil, false
	}
	switch t = d.schema.target(t); t.Kind {
	case KindStruct:
		i := d.field(t, name)
		if i < 0 {
			return nil, false
		}
		var err error
		if present {
			if present, err = d.seekKey(t.Fields[i].Name); err != nil {
				return nil, false
			}
		}
		return d.schema.at(t.Fields[i].Type), present
	case KindMap, KindAny:
		if found, _ := d.seekKey(name); !found || !present {
			return nil, false
		}
		if t.Kind == KindMap {
			t = d.schema.at(t.Elem)
		}
		return t, true
	default:
		return nil, false
	}
}
