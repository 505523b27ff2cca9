package codec

import "time"

// decoder reads a message by its Schema, accepting what the Codec would. It has the steps from which a tree and JSON are
// both made. A value that is nil or missing is not present, and reads as its type's zero.
type decoder struct {
	*reader
	lookup
	seen []bool // for each field of the structs that are open
}

// place is a value that is about to be read.
type place struct {
	t       *Type // nil for a nil
	present bool
	form    Kind // KindList, KindMap, KindStruct, or none for a leaf
}

func (d *decoder) enter(t *Type, present bool) place {
	if present = present && (t.Kind == KindArgs || !d.null()); present {
		t = d.schema.target(t)
	} else if t.Nullable {
		return place{}
	}
	at := place{t: t, present: present}
	switch kind := t.Kind; {
	case kind == KindStruct:
		at.form = KindStruct
	case kind == KindArray:
		at.form = KindList
	case !present:
	case kind == KindList, kind == KindArgs, kind == KindAny && d.peek() == classList:
		at.form = KindList
	case kind == KindMap, kind == KindAny && d.peek() == classMap:
		at.form = KindMap
	}
	return at
}

// enterKey is enter for a map's key.
func (d *decoder) enterKey(t *Type) (place, error) {
	if t.Kind == KindAny && !d.peek().hashable() {
		return place{}, errBadKey
	}
	return d.enter(t, true), nil
}

// openItems begins a list, which close ends.
func (d *decoder) openItems(at place) (n int, err error) {
	if !at.present {
		n, err = at.t.Len, d.open(0, 0)
	} else if n, err = d.openList(); err == nil {
		err = at.t.checkCount(n)
	}
	if err != nil {
		return 0, err
	}
	d.memory -= int64(sliceSize)
	return n, d.spend(n, anySize)
}

// fields reads a struct. It calls read for each field that the message has, and then for each that it lacks.
func (d *decoder) fields(at place, read func(i int, present bool) error) (err error) {
	t, n, base := at.t, 0, len(d.seen)
	if at.present {
		n, err = d.openMap()
	} else {
		err = d.open(0, 0)
	}
	if err != nil {
		return err
	}
	if err := d.spend(len(t.Fields), anySize); err != nil {
		return err
	}
	d.seen = append(d.seen, make([]bool, len(t.Fields))...)
	for ; n > 0 && err == nil; n-- {
		err = d.member(t, base, read)
	}
	for i := 0; i < len(t.Fields) && err == nil; i++ {
		if !d.seen[base+i] {
			d.memory -= int64(len(t.Fields[i].Name))
			if err = read(i, false); err != nil {
				err = inField(err, t.Fields[i].Name)
			}
		}
	}
	d.seen = d.seen[:base]
	d.close()
	return err
}

func (d *decoder) member(t *Type, base int, read func(i int, present bool) error) error {
	name, err := d.fieldName()
	if err != nil {
		return err
	}
	i := d.field(t, view(name))
	if i < 0 || t.Fields[i].Name != string(name) {
		return d.skipField(name)
	}
	if err = errDuplicate; !d.seen[base+i] {
		d.seen[base+i] = true
		err = read(i, true)
	}
	if err != nil {
		return inField(err, t.Fields[i].Name)
	}
	return nil
}

// leaf reads a value that has no form. Its text is still in the message.
func (d *decoder) leaf(at place) (v datum, err error) {
	switch {
	case at.t == nil:
		return nilDatum(), nil
	case !at.present:
		return d.zero(at.t)
	}
	var b []byte
	switch t := at.t; t.Kind {
	case KindAny:
		return d.untypedLeaf()
	case KindBool:
		set, err := d.bool()
		return boolDatum(set), err
	case KindInt, KindUint, KindFloat, KindDuration:
		if v.number, err = d.number(); err == nil {
			v.number, err = v.fit(t)
		}
		return v, err
	case KindTime:
		v.class = classExt
		v.node, err = d.time()
		return v, err
	case KindString:
		b, err = d.raw("a string")
		return textDatum(classString, view(b)), err
	case KindText, KindJSON:
		b, err = d.only(classString)
		return textDatum(classString, view(b)), err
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
	return textDatum(classBytes, view(b)), err
}

func (d *decoder) untypedLeaf() (v datum, err error) {
	switch c := d.peek(); c {
	case classBool:
		set, err := d.bool()
		return boolDatum(set), err
	case classInt, classUint, classFloat:
		v.number, err = d.number()
	case classExt:
		v.class = c
		v.node, err = d.time()
	default:
		b, err := d.raw("a value")
		return textDatum(c, view(b)), err
	}
	return v, err
}

// fit converts n exactly to the family of t. An unsigned type's numbers are all of classUint.
func (n number) fit(t *Type) (number, error) {
	switch t.Kind {
	case KindUint:
		u, err := n.unsigned(t.Bits)
		return number{classUint, u}, err
	case KindFloat:
		f, err := n.float(t.Bits)
		return floatNumber(f), err
	default:
		i, err := n.signed(t.Bits)
		return intNumber(i), err
	}
}

func (d *decoder) zero(t *Type) (v datum, err error) {
	switch t.Kind {
	case KindBool:
		v = boolDatum(false)
	case KindInt, KindUint, KindFloat, KindDuration:
		v.number, err = intNumber(0).fit(t)
	case KindString:
		v.class = classString
	case KindTime:
		v = datumOf(time.Time{})
	case KindText, KindBinary, KindJSON, KindExtension: // Only the Go type knows how its zero is spelled.
		v = nilDatum()
	case KindByteArray:
		if err = d.spend(t.Len, 1); err == nil {
			v = textDatum(classBytes, view(make([]byte, t.Len)))
		}
	default:
		err = errUnknownKind(t)
	}
	return v, err
}
