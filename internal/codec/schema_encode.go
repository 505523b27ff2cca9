package codec

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// maxBuilt bounds what a Schema builds, since a small tree or description can stand for an endless value.
const maxBuilt = 64 << 20

var errBuiltTooLarge = fmt.Errorf("the encoded value would be over %d MiB", maxBuilt>>20)

// Encode encodes a tree such as [Schema.Decode] returns. Fields go by wire or Go name, and nil is the zero value.
// A whole float fits an integer; an empty list or map fits either; a string fits bytes, a time (RFC 3339) and a
// duration ("1.5s"); a list fits a map with integer keys, which count from 1.
func (s *Schema) Encode(v any) ([]byte, error) { return s.encode(v, false) }

// Zero returns the encoded zero value.
func (s *Schema) Zero() []byte {
	data, err := s.Encode(nil)
	if err != nil { // Too large or too damaged to spell out; nil decodes to the zero of any type.
		w := newWriter(nil)
		w.null()
		return w.buf
	}
	return data
}

func (s *Schema) encode(v any, fromJSON bool) ([]byte, error) {
	e := encoder{sorter: sorter{writer: newWriter(nil)}, lookup: lookup{schema: s}, json: fromJSON}
	return e.finish(nil, e.value(s.root(), v))
}

// encoder writes a tree by its Schema, as the Codec would write the Go value.
type encoder struct {
	sorter
	lookup
	json bool // The tree came from parseJSON: bytes are base64, and a JSON field holds a tree.
	work int  // effort that left no bytes, counted against maxBuilt
}

func (e *encoder) afford(n int) error {
	if n > maxBuilt-len(e.buf)-e.work {
		return errBuiltTooLarge
	}
	return nil
}

func (e *encoder) value(t *Type, v any) error {
	e.work++
	if err := e.afford(0); err != nil {
		return err
	}
	if v == nil {
		return e.zero(t)
	}
	switch t = e.schema.target(t); t.Kind {
	case KindAny:
		return e.untyped(t, v)
	case KindList, KindArray:
		return e.list(t, e.schema.at(t.Elem), v)
	case KindMap:
		return e.entries(e.schema.at(t.Key), e.schema.at(t.Elem), v)
	case KindStruct:
		return e.record(t, v)
	case KindArgs:
		return e.arguments(t, v)
	default:
		return e.scalar(t, v)
	}
}

func (e *encoder) zero(t *Type) error {
	e.work += 4
	if t.Nullable {
		e.null()
		return nil
	}
	switch t.Kind {
	case KindStruct:
		return e.fields(t, nil)
	case KindArgs:
		return e.arguments(t, make([]any, len(t.Fields)))
	case KindArray:
		if err := e.afford(t.Len); err != nil {
			return err
		}
		return e.each(t.Len, e.schema.at(t.Elem), func(int) any { return nil })
	default:
		return e.zeroScalar(t)
	}
}

// asList returns the elements of a list. A script's empty table may have been taken for a map.
func asList(v any) ([]any, bool) {
	if m, ok := v.(map[any]any); ok && len(m) == 0 {
		return nil, true
	}
	list, ok := v.([]any)
	return list, ok
}

// pair is an entry of a map in a tree.
type pair struct{ key, value any }

// asPairs returns the entries of a map. A script's empty table may have been taken for a list.
func (e *encoder) asPairs(v any) ([]pair, bool) {
	switch v := v.(type) {
	case map[any]any:
		return pairsOf(v), true
	case map[string]any:
		return pairsOf(v), true
	case []any:
		return nil, len(v) == 0 && !e.json
	}
	return nil, false
}

func pairsOf[K comparable](m map[K]any) []pair {
	pairs := make([]pair, 0, len(m))
	for k, v := range m {
		pairs = append(pairs, pair{k, v})
	}
	return pairs
}

func (e *encoder) list(t, elem *Type, v any) error {
	list, ok := asList(v)
	if !ok {
		return wrongType(v, "a list")
	}
	if t.Kind == KindArray && len(list) != t.Len {
		return wrongCount(len(list), t.Len, "elements")
	}
	return e.each(len(list), elem, func(i int) any { return list[i] })
}

func (e *encoder) each(n int, elem *Type, at func(int) any) error {
	if err := e.openList(n); err != nil {
		return err
	}
	for i := range n {
		if err := e.value(elem, at(i)); err != nil {
			return inElement(err, i)
		}
	}
	e.close()
	return nil
}

func (e *encoder) arguments(t *Type, v any) error {
	args, ok := asList(v)
	if !ok {
		return wrongType(v, "a list of the arguments")
	}
	if len(args) != len(t.Fields) {
		return wrongCount(len(args), len(t.Fields), "arguments")
	}
	if err := e.openList(len(args)); err != nil {
		return err
	}
	for i, f := range t.Fields {
		if err := e.value(e.schema.at(f.Type), args[i]); err != nil {
			return inArgument(err, i)
		}
	}
	e.close()
	return nil
}

func (e *encoder) entries(key, elem *Type, v any) error {
	pairs, ok := e.asPairs(v)
	if list, isList := v.([]any); isList && !e.json && (key.Kind == KindInt || key.Kind == KindUint) {
		for i, item := range list {
			pairs = append(pairs, pair{int64(i + 1), item})
		}
	} else if !ok {
		return wrongType(v, "a map")
	}
	if err := e.openMap(len(pairs)); err != nil {
		return err
	}
	first := len(e.spans)
	for _, p := range pairs {
		if err := e.entry(func() error { return e.key(key, p.key) }, func() error { return e.value(elem, p.value) }); err != nil {
			return inEntry(err, p.key)
		}
	}
	if !e.sort(first) {
		return errors.New("two keys stand for the same value")
	}
	e.close()
	return nil
}

// key writes a map's key. Where its type is not spelled as a string, a string is the key's JSON text.
func (e *encoder) key(t *Type, k any) error {
	text, ok := k.(string)
	switch t.Kind {
	case KindBool, KindInt, KindUint, KindFloat, KindDuration, KindStruct, KindArray, KindJSON:
		if !ok {
			break
		}
		if parsed, err := parseJSON([]byte(text)); err == nil && parsed != nil {
			defer func(was bool) { e.json = was }(e.json)
			e.json, k = true, parsed
		}
	default:
	}
	return e.value(t, k)
}

func (e *encoder) record(t *Type, v any) error {
	pairs, ok := e.asPairs(v)
	if !ok {
		return wrongType(v, "a struct ("+clip(t.spelling())+")")
	}
	return e.fields(t, pairs)
}

func (e *encoder) fields(t *Type, pairs []pair) error {
	e.work += len(t.Fields)
	values := make([]any, len(t.Fields))
	for _, p := range pairs {
		name, ok := p.key.(string)
		if !ok {
			return wrongType(p.key, "a field's name")
		}
		i := e.field(t, name)
		if i < 0 {
			return errUnknownField(t, name)
		}
		if values[i] != nil && p.value != nil && !same(values[i], p.value) {
			f := t.Fields[i]
			return inField(fmt.Errorf("has one value as %q and another as %q; set both, or remove one", clip(f.Name), clip(f.GoName)), f.Name)
		}
		if p.value != nil {
			values[i] = p.value
		}
	}
	n := 0
	for i, f := range t.Fields {
		if values[i] != nil || !f.Optional {
			n++
		}
	}
	if err := e.openMap(n); err != nil {
		return err
	}
	for i, f := range t.Fields {
		if values[i] == nil && f.Optional {
			continue
		}
		e.string(f.Name)
		if err := e.value(e.schema.at(f.Type), values[i]); err != nil {
			return inField(err, f.Name)
		}
	}
	e.close()
	return nil
}

func same(a, b any) bool {
	if x, ok := a.(float64); ok && math.IsNaN(x) {
		y, ok := b.(float64)
		return ok && math.IsNaN(y)
	}
	return reflect.DeepEqual(a, b)
}

func errUnknownField(t *Type, name string) error {
	const most = 20
	if i := slices.IndexFunc(t.Fields, func(f Field) bool {
		return strings.EqualFold(f.Name, strings.TrimSpace(name)) || strings.EqualFold(f.GoName, name)
	}); i >= 0 {
		return fmt.Errorf("unknown field %q (did you mean %q?)", clip(name), clip(t.Fields[i].Name))
	}
	var names []string
	for _, f := range t.Fields[:min(len(t.Fields), most)] {
		names = append(names, clip(f.Name))
	}
	if len(t.Fields) > most {
		names = append(names, "...")
	}
	return fmt.Errorf("unknown field %q (%s has: %s)", clip(name), clip(t.spelling()), strings.Join(names, ", "))
}
