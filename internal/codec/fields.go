package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// field is one sent field of a struct, perhaps promoted from an embedded one.
type field struct {
	plan   *plan
	offset uintptr                     // from the struct, or from the target of the last of via
	via    []hop                       // embedded pointers on the way
	empty  func(p unsafe.Pointer) bool // set if the field is left out when this is true
	key    key

	name, goName string
	typ          reflect.Type
	options      []string
	depth        int
}

// hop is an embedded pointer.
type hop struct {
	offset uintptr
	target reflect.Type
}

func (f *field) optional() bool { return f.empty != nil || f.via != nil }

// tagOf reads the msgpack tag, or else the json tag.
func tagOf(f reflect.StructField) (name string, options []string, skip bool) {
	tag, ok := f.Tag.Lookup("msgpack")
	if !ok {
		tag = f.Tag.Get("json")
	}
	parts := strings.Split(tag, ",")
	return parts[0], parts[1:], tag == "-"
}

// hidesData reports whether a struct has data of its own that is neither exported nor marked as not to be sent.
func hidesData(t reflect.Type) bool {
	for f := range t.Fields() {
		_, _, skip := tagOf(f)
		promotes := f.Anonymous && pointee(f.Type).Kind() == reflect.Struct
		if !f.IsExported() && !skip && !promotes && f.Name != "_" && f.Type.Size() > 0 {
			return true
		}
	}
	return false
}

// fieldsOf lists the fields of t that are sent. As in Go and encoding/json, a field hides a deeper one of its name.
func (c *compiler) fieldsOf(t reflect.Type) ([]field, error) {
	all, hidden, err := c.gather(t, field{}, []reflect.Type{t})
	if err != nil {
		return nil, err
	}
	if len(all) == 0 && hidden {
		return nil, errOnlyUnexported(t)
	}
	least := map[string]int{}
	for _, f := range all {
		if depth, ok := least[f.name]; !ok || f.depth < depth {
			least[f.name] = f.depth
		}
	}
	all = slices.DeleteFunc(all, func(f field) bool { return f.depth > least[f.name] })
	owners := map[string]string{}
	for _, f := range all {
		if other, ok := owners[f.name]; ok {
			return nil, unsendable(t, fmt.Sprintf("fields %s and %s are both named %q on the wire; rename one with a tag", other, f.goName, f.name))
		}
		owners[f.name] = f.goName
	}
	return all, nil
}

func errOnlyUnexported(t reflect.Type) error {
	return unsendable(t, "it has only unexported fields; export them, or give it MarshalText and UnmarshalText")
}

// gather lists the fields of t, which lies at outer's place and inside the enclosing types.
// hidden reports whether it passed over any unexported data.
func (c *compiler) gather(t reflect.Type, outer field, enclosing []reflect.Type) (fields []field, hidden bool, err error) {
	hidden = hidesData(t)
	for sf := range t.Fields() {
		name, options, skip := tagOf(sf)
		inner := pointee(sf.Type)
		embedded := sf.Anonymous && inner.Kind() == reflect.Struct
		if skip || !sf.IsExported() && !embedded {
			continue
		}
		f := field{name: name, goName: sf.Name, typ: sf.Type, options: options, offset: outer.offset + sf.Offset, via: outer.via, depth: outer.depth}
		if !embedded || name != "" || c.isOpaque(inner) {
			if name == "" {
				f.name = sf.Name
			}
			fields = append(fields, f)
			continue
		}
		if slices.Contains(enclosing, inner) {
			return nil, false, unsendable(t, "it embeds a struct that contains it; give the field "+sf.Name+" a name in a tag")
		}
		if inner != sf.Type {
			f.via, f.offset = append(slices.Clip(f.via), hop{f.offset, inner}), 0
		}
		f.depth++
		promoted, innerHidden, err := c.gather(inner, f, append(slices.Clip(enclosing), inner))
		if err == nil && len(promoted) == 0 && innerHidden && sf.IsExported() && inner.PkgPath() != "sync" {
			err = errOnlyUnexported(inner)
		}
		if err != nil {
			return nil, false, inField(err, sf.Name)
		}
		fields, hidden = append(fields, promoted...), hidden || innerHidden
	}
	return fields, hidden, nil
}

// emptiness returns the test that a field's omitempty or omitzero asks for, or nil.
func emptiness(f *field) func(unsafe.Pointer) bool {
	omitEmpty, omitZero := slices.Contains(f.options, "omitempty"), slices.Contains(f.options, "omitzero")
	pl := f.plan
	switch kind := f.typ.Kind(); {
	case !omitEmpty && !omitZero:
		return nil
	case kind == reflect.Struct, kind == reflect.Array:
		if !omitZero {
			return nil
		}
		return func(p unsafe.Pointer) bool { return pl.at(p).IsZero() }
	case kind == reflect.String:
		return func(p unsafe.Pointer) bool { return *(*string)(p) == "" }
	case kind == reflect.Slice && omitEmpty:
		return func(p unsafe.Pointer) bool { return (*slice)(p).len == 0 }
	case kind == reflect.Map && omitEmpty:
		return func(p unsafe.Pointer) bool { return pl.at(p).Len() == 0 }
	case pl.desc.Nullable:
		return isNil
	case pl.size == 8:
		return isZero[uint64]
	case pl.size == 4:
		return isZero[uint32]
	case pl.size == 2:
		return isZero[uint16]
	case pl.size == 1:
		return isZero[uint8]
	default:
		return func(p unsafe.Pointer) bool { return pl.at(p).IsZero() }
	}
}

func isZero[T uint8 | uint16 | uint32 | uint64](p unsafe.Pointer) bool { return *(*T)(p) == 0 }

// sent returns the address of the field in the struct at p, or nil if it is left out.
func (f *field) sent(p unsafe.Pointer) unsafe.Pointer {
	for _, h := range f.via {
		if p = *(*unsafe.Pointer)(unsafe.Add(p, h.offset)); p == nil {
			return nil
		}
	}
	if p = unsafe.Add(p, f.offset); f.empty != nil && f.empty(p) {
		return nil
	}
	return p
}

// holder returns the embedded struct that has the field, allocating the pointers on the way.
func (f *field) holder(r *reader, p unsafe.Pointer) (_ unsafe.Pointer, err error) {
	for _, h := range f.via {
		link := (*unsafe.Pointer)(unsafe.Add(p, h.offset))
		if *link == nil {
			if *link, err = r.allocate(h.target); err != nil {
				return nil, err
			}
		}
		p = *link
	}
	return p, nil
}
