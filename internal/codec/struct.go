package codec

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// key is a field's name, encoded, with its first eight bytes as a word that is compared or written in one step.
type key struct {
	encoded    string
	word, mask uint64
}

func newKey(name string) key {
	w := newWriter(nil)
	w.string(name)
	var head [8]byte
	n := copy(head[:], w.buf)
	return key{string(w.buf), binary.LittleEndian.Uint64(head[:]), math.MaxUint64 >> (64 - 8*n)}
}

func (k *key) starts(b []byte) bool {
	if len(b) >= 8 && len(k.encoded) <= 8 {
		return binary.LittleEndian.Uint64(b)&k.mask == k.word
	}
	return len(b) >= len(k.encoded) && string(b[:len(k.encoded)]) == k.encoded
}

// record sends a struct as a map from its fields' names.
type record struct {
	fields   []field
	optional []*field
	byName   map[string]int
}

func (c *compiler) planStruct(pl *plan) error {
	fields, err := c.fieldsOf(pl.typ)
	if err != nil {
		return err
	}
	rec := &record{fields: fields, byName: make(map[string]int, len(fields))}
	pl.desc.Kind, pl.encode, pl.decode = KindStruct, rec.encode, rec.decode
	for i := range fields {
		f := &fields[i]
		if f.plan, err = c.compile(f.typ); err != nil {
			return inField(err, f.goName)
		}
		f.key, f.empty = newKey(f.name), emptiness(f)
		if f.optional() {
			rec.optional = append(rec.optional, f)
		}
		rec.byName[f.name] = i
		pl.desc.Fields = append(pl.desc.Fields, Field{Name: f.name, GoName: f.goName, Type: f.plan.index, Optional: f.optional()})
	}
	return nil
}

func (rec *record) encode(w *writer, p unsafe.Pointer) error {
	n := len(rec.fields)
	for _, f := range rec.optional {
		if f.sent(p) == nil {
			n--
		}
	}
	if err := w.openMap(n); err != nil {
		return err
	}
	for i := range rec.fields {
		f := &rec.fields[i]
		var at unsafe.Pointer
		if f.via == nil && (f.empty == nil || n == len(rec.fields)) {
			at = unsafe.Add(p, f.offset)
		} else if at = f.sent(p); at == nil {
			continue
		}
		if end := len(w.buf); len(f.key.encoded) <= 8 && end+8 <= cap(w.buf) {
			binary.LittleEndian.PutUint64(w.buf[end:end+8], f.key.word)
			w.buf = w.buf[:end+len(f.key.encoded)]
		} else {
			w.buf = append(w.buf, f.key.encoded...)
		}
		if err := f.plan.encode(w, at); err != nil {
			return inField(err, f.goName)
		}
	}
	w.close()
	return nil
}

func (rec *record) decode(r *reader, p unsafe.Pointer) error {
	if r.null() {
		return nil
	}
	n, err := r.openMap()
	if err != nil {
		return err
	}
	// A field that came twice would let a rule see one value and the handler another.
	var few [4]uint64
	seen := few[:]
	if len(rec.fields) > 64*len(few) {
		seen = make([]uint64, len(rec.fields)/64+1)
	}
	for next := 0; n > 0; n-- {
		i := next
		if i < len(rec.fields) && rec.fields[i].key.starts(r.data[r.pos:]) {
			r.pos += len(rec.fields[i].key.encoded)
		} else if i, err = rec.find(r, next); err != nil {
			return err
		} else if i < 0 {
			continue
		}
		next = i + 1
		f, holder := &rec.fields[i], p
		word, bit := &seen[uint(i)/64], uint64(1)<<(uint(i)%64)
		if *word&bit != 0 {
			return inField(errDuplicate, f.goName)
		}
		*word |= bit
		if f.via != nil {
			if holder, err = f.holder(r, p); err != nil {
				return err
			}
		}
		if err := f.plan.decode(r, unsafe.Add(holder, f.offset)); err != nil {
			return inField(err, f.goName)
		}
	}
	r.close()
	return nil
}

// find reads a key that is not the expected one, and returns its field. It skips an unknown field, and returns -1.
func (rec *record) find(r *reader, expected int) (int, error) {
	const lookahead = 8 // past fields that the sender left out as empty
	for i := expected + 1; i < min(len(rec.fields), expected+lookahead); i++ {
		if k := &rec.fields[i].key; k.starts(r.data[r.pos:]) {
			r.pos += len(k.encoded)
			return i, nil
		}
	}
	name, err := r.fieldName()
	if err != nil {
		return -1, err
	}
	if i, ok := rec.byName[string(name)]; ok {
		return i, nil
	}
	return -1, r.skipField(name)
}

func (r *reader) skipField(name []byte) error {
	if err := r.skip(); err != nil {
		return inField(err, string(name))
	}
	return nil
}
