package codec

import (
	"bytes"
	"slices"
)

// Canonical appends to dst a form of the encoded value data in which equal values have equal bytes:
// maps are sorted, and every header and integer is as short as can be. With an error it returns dst as it was.
func Canonical(dst, data []byte) ([]byte, error) {
	c := canonicalizer{r: newReader(data), sorter: sorter{writer: newWriter(slices.Grow(dst, len(data)))}}
	return c.finish(dst, c.r.finish(c.value()))
}

type canonicalizer struct {
	r *reader
	sorter
}

func (c *canonicalizer) value() error {
	r := c.r
	switch class := r.peek(); class {
	case classList:
		return c.list()
	case classMap:
		return c.entries()
	case classInt, classUint, classFloat:
		n, err := r.number()
		c.number(n)
		return err
	case classString:
		b, err := r.raw("")
		c.text(b)
		return err
	case classBytes:
		b, err := r.raw("")
		c.bytes(b)
		return err
	case classExt:
		id, body, err := r.ext()
		_ = c.enc.EncodeExtHeader(id, len(body))
		c.buf = append(c.buf, body...)
		return err
	default:
		start := r.pos
		err := r.skip()
		c.buf = append(c.buf, r.data[start:r.pos]...)
		return err
	}
}

func (c *canonicalizer) list() error {
	n, err := c.r.openList()
	if err == nil {
		err = c.openList(n)
	}
	for ; n > 0 && err == nil; n-- {
		err = c.value()
	}
	c.r.close()
	c.close()
	return err
}

func (c *canonicalizer) entries() error {
	n, err := c.r.openMap()
	if err == nil {
		err = c.openMap(n)
	}
	first := len(c.spans)
	for ; n > 0 && err == nil; n-- {
		err = c.entry(c.value, c.value)
	}
	if err != nil {
		return err
	}
	c.sort(first)
	c.r.close()
	c.close()
	return nil
}

// sorter is a writer that can put a map's entries in order once they are written.
type sorter struct {
	*writer
	spans []span // the entries of the maps that are open
}

// span is where an entry's key starts, where its value starts, and where that ends.
type span struct{ key, value, end int }

func (s *sorter) entry(key, value func() error) error {
	at := span{key: len(s.buf)}
	if err := key(); err != nil {
		return err
	}
	at.value = len(s.buf)
	if err := value(); err != nil {
		return err
	}
	at.end = len(s.buf)
	if s.spans == nil {
		s.spans = make([]span, 0, 8)
	}
	s.spans = append(s.spans, at)
	return nil
}

// sort orders the entries from spans[first] on, forgets them, and reports whether their keys all differ.
func (s *sorter) sort(first int) (distinct bool) {
	spans := s.spans[first:]
	s.spans = s.spans[:first]
	if len(spans) < 2 {
		return true
	}
	start := spans[0].key
	// No encoded key is a prefix of another, so whole entries sort by their keys.
	order := func(a, b span) int { return bytes.Compare(s.buf[a.key:a.end], s.buf[b.key:b.end]) }
	sorted := slices.IsSortedFunc(spans, order)
	if !sorted {
		slices.SortFunc(spans, order)
	}
	distinct = true
	for i, b := range spans[1:] {
		a := spans[i]
		distinct = distinct && !bytes.Equal(s.buf[a.key:a.value], s.buf[b.key:b.value])
	}
	if !sorted {
		s.scratch = append(s.scratch[:0], s.buf[start:]...)
		s.buf = s.buf[:start]
		for _, e := range spans {
			s.buf = append(s.buf, s.scratch[e.key-start:e.end-start]...)
		}
	}
	return distinct
}
