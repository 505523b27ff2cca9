package codec

import (
	"strconv"
	"strings"
)

// Argument returns the encoded n-th argument, counting from 1, as a part of args.
func Argument(args []byte, n int) ([]byte, bool) {
	ws := borrowWorkspace(args)
	defer ws.release()
	r := ws.r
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
// There is none for a nil, a list, a map or a struct. A short text shares a block of 512 bytes with others.
func (s *Schema) Text(args []byte, path string) (string, bool) {
	first, rest, more := strings.Cut(path, ".")
	n, err := strconv.Atoi(first)
	root := s.root()
	ws := borrowWorkspace(args)
	defer ws.release()
	d := decoder{reader: ws.r, lookup: lookup{schema: s}}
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
	at := d.enter(t, present)
	if at.form != "" {
		return "", false
	}
	v, err := d.leaf(at)
	if err != nil || v.class == classNil {
		return "", false
	}
	if ws.w.buf, _, err = appendText(ws.w.buf, at.t, &v); err != nil {
		return "", false
	}
	return ws.keep(ws.w.buf), true
}

// step moves into a field or an entry, and returns its type, or nil if there is none.
// present says whether the value is in the message at all.
func (d *decoder) step(t *Type, name string, present bool) (_ *Type, stillPresent bool) {
	if t.Nullable && (!present || d.peek() == classNil) {
		return nil, false
	}
	switch t = d.schema.target(t); t.Kind {
	case KindStruct:
		i := t.search(name)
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
