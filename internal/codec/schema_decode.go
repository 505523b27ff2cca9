package codec

import (
	"bytes"
	"encoding/json"
	"time"
)

// Decode reads an encoded value as a tree of nil, bool, int64, uint64, float64, string, []byte, time.Time, []any
// and map[any]any. A struct is a map with each field under its wire name and its Go name. The two hold the
// same value, so a walk that does not notice takes time exponential in the depth.
func (s *Schema) Decode(data []byte) (any, error) { return s.decode(data, false) }

func (s *Schema) decode(data []byte, forJSON bool) (any, error) {
	d := decoder{reader: newReader(data), lookup: lookup{schema: s}, json: forJSON}
	v, err := d.value(s.root())
	if err := d.finish(err); err != nil {
		return nil, err
	}
	return v, nil
}

// decoder reads a value by its Schema, accepting what the Codec would.
type decoder struct {
	*reader
	lookup
	json bool // The tree is for appendJSON: it may also hold object, float32 and json.RawMessage.
}

func (d *decoder) value(t *Type) (any, error) {
	if t.Kind != KindArgs && d.null() {
		return d.zero(t)
	}
	switch t = d.schema.target(t); t.Kind {
	case KindBool:
		return d.bool()
	case KindInt, KindUint, KindFloat, KindDuration:
		n, err := d.number()
		if err != nil {
			return nil, err
		}
		return d.fit(t, n)
	case KindString:
		return d.string()
	case KindTime:
		return d.time()
	case KindAny:
		return d.untyped(false)
	case KindList, KindArray:
		return d.list(t)
	case KindMap:
		return d.entries(t)
	case KindStruct:
		n, err := d.openMap()
		if err != nil {
			return nil, err
		}
		return d.record(t, n)
	case KindArgs:
		return d.arguments(t)
	default:
		return d.blob(t)
	}
}

func (d *decoder) fit(t *Type, n number) (any, error) {
	switch t.Kind {
	case KindUint:
		return n.unsigned(t.Bits)
	case KindFloat:
		f, err := n.float(t.Bits)
		if d.json && t.Bits == 32 {
			return float32(f), err
		}
		return f, err
	default:
		return n.signed(t.Bits)
	}
}

// blob reads the kinds that are a run of bytes.
func (d *decoder) blob(t *Type) (_ any, err error) {
	var b []byte
	switch t.Kind {
	case KindText, KindJSON:
		if b, err = d.only(classString); t.Kind == KindJSON && d.json {
			return json.RawMessage(b), err
		}
		return string(b), err
	case KindBytes:
		b, err = d.raw("bytes")
	case KindByteArray:
		b, err = d.fixed(t.Len)
	case KindBinary:
		b, err = d.only(classBytes)
	case KindExtension:
		b, err = d.extension(t.Extension)
	default:
		err = errUnknownKind(t)
	}
	return bytes.Clone(b), err
}

// zero is the value that nil, or no value at all, stands for.
func (d *decoder) zero(t *Type) (any, error) {
	if t.Nullable {
		return nil, nil
	}
	switch t.Kind {
	case KindBool:
		return false, nil
	case KindInt, KindUint, KindFloat, KindDuration:
		return d.fit(t, intNumber(0))
	case KindString:
		return "", nil
	case KindTime:
		return time.Time{}, nil
	case KindText, KindBinary, KindJSON, KindExtension: // Only the Go type knows how its zero is spelled.
		return nil, nil
	case KindByteArray:
		if err := d.spend(t.Len, 1); err != nil {
			return nil, err
		}
		return make([]byte, t.Len), nil
	case KindArray, KindStruct:
		if err := d.open(0, 0); err != nil {
			return nil, err
		}
		if t.Kind == KindStruct {
			return d.record(t, 0)
		}
		elem := d.schema.at(t.Elem)
		return d.elements(t.Len, func() (any, error) { return d.zero(elem) })
	default:
		return nil, errUnknownKind(t)
	}
}

func (d *decoder) list(t *Type) (any, error) {
	n, err := d.openList()
	if err != nil {
		return nil, err
	}
	if t.Kind == KindArray && n != t.Len {
		return nil, wrongCount(n, t.Len, "elements")
	}
	elem := d.schema.at(t.Elem)
	return d.elements(n, func() (any, error) { return d.value(elem) })
}

func (d *decoder) arguments(t *Type) (_ any, err error) {
	if err := d.openExactly(len(t.Fields), "arguments"); err != nil {
		return nil, err
	}
	if err := d.spend(len(t.Fields), anySize); err != nil {
		return nil, err
	}
	args := make([]any, len(t.Fields))
	for i, f := range t.Fields {
		if args[i], err = d.value(d.schema.at(f.Type)); err != nil {
			return nil, inArgument(err, i)
		}
	}
	d.close()
	return args, nil
}

func (d *decoder) entries(t *Type) (any, error) {
	n, err := d.openDynamicMap()
	if err != nil {
		return nil, err
	}
	defer d.close()
	key, elem := d.schema.at(t.Key), d.schema.at(t.Elem)
	m := make(map[any]any, n)
	return m, fillMap(m, n, func() (any, error) { return d.key(key) }, func() (any, error) { return d.value(elem) })
}

// key reads a map's key as something hashable: bytes become a string, and a struct or an array its JSON text.
func (d *decoder) key(t *Type) (any, error) {
	forJSON := d.json
	d.json = forJSON || t.Kind == KindStruct || t.Kind == KindArray
	k, err := d.value(t)
	d.json = forJSON
	if err != nil {
		return nil, err
	}
	switch k := k.(type) {
	case []byte:
		if !forJSON {
			return string(k), nil
		}
	case object, []any, map[any]any, json.RawMessage:
	default:
		return k, nil
	}
	if t.Kind == KindAny {
		return nil, errBadKey
	}
	text, err := scalarText(k)
	if err != nil {
		return nil, err
	}
	return text, d.spend(len(text), memoryPerByte) // dear, because each enclosing key escapes it again
}

// record reads the n entries of an open struct, and closes it.
func (d *decoder) record(t *Type, n int) (any, error) {
	defer d.close()
	d.memory -= int64(sliceSize)
	if err := d.spend(len(t.Fields), memberSize); err != nil {
		return nil, err
	}
	members := make(object, len(t.Fields))
	for range n {
		if err := d.member(t, members); err != nil {
			return nil, err
		}
	}
	for i := range members {
		m, f := &members[i], &t.Fields[i]
		if m.field != nil || d.json && f.Optional {
			continue
		}
		err := d.spend(len(f.Name), 1)
		if m.field = f; err == nil {
			m.value, err = d.zero(d.schema.at(f.Type))
		}
		if err != nil {
			return nil, inField(err, f.Name)
		}
	}
	if d.json {
		return members, nil
	}
	return d.underBothNames(members)
}

func (d *decoder) member(t *Type, members object) error {
	name, err := d.fieldName()
	if err != nil {
		return err
	}
	i := d.field(t, string(name))
	if i < 0 || t.Fields[i].Name != string(name) {
		return d.skipField(name)
	}
	m, f := &members[i], &t.Fields[i]
	if m.field != nil {
		return inField(errDuplicate, f.Name)
	}
	m.field = f
	if m.value, err = d.value(d.schema.at(f.Type)); err != nil {
		return inField(err, f.Name)
	}
	return nil
}

func (d *decoder) underBothNames(members object) (any, error) {
	if err := d.spendMap(len(members), 2*anySize); err != nil {
		return nil, err
	}
	tree := make(map[any]any, len(members))
	for _, m := range members {
		if m.field.GoName == m.field.Name {
			continue
		}
		if err := d.spend(1, 2*anySize+uintptr(len(m.field.GoName))); err != nil {
			return nil, err
		}
		if _, taken := tree[m.field.GoName]; !taken {
			tree[m.field.GoName] = m.value
		}
	}
	for _, m := range members { // Second, so that a wire name wins over another field's Go name.
		tree[m.field.Name] = m.value
	}
	return tree, nil
}
