package codec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

var errSameSpelling = fmt.Errorf("%w, or two keys have this spelling in JSON", errDuplicate)

// ToJSON returns an encoded value of the type as JSON.
func (s *Schema) ToJSON(data []byte) ([]byte, error) {
	const mostUpFront = 512 << 10 // the message may be refused at its first byte
	ws := borrowWorkspace(data)
	defer ws.release()
	p := printer{decoder: ws.decoderOf(s), buf: make([]byte, 0, min(len(data)+len(data)/2, mostUpFront))}
	if err := p.finish(p.value(p.enter(s.root(), true))); err != nil {
		return nil, err
	}
	return p.buf, nil
}

// printer writes a message as JSON while it reads it. Each element and entry ends in a comma, so that they can be sorted.
type printer struct {
	*decoder
	sorter
	buf []byte
}

func (p *printer) value(at place) error {
	switch at.form {
	case KindList:
		return p.list(at)
	case KindMap:
		return p.entries(at.t)
	case KindStruct:
		return p.record(at)
	}
	v, err := p.leaf(at)
	if err == nil {
		p.buf, err = appendLeaf(p.buf, at.t, &v)
	}
	return err
}

// text writes a value's JSON, without quotes or escapes if that is a string.
func (p *printer) text(at place) error {
	if at.form != "" {
		start := len(p.buf)
		if err := p.value(at); err != nil {
			return err
		}
		return p.spend(len(p.buf)-start, densePerByte) // dear, because each enclosing key escapes it again
	}
	v, err := p.leaf(at)
	if err == nil {
		p.buf, _, err = appendText(p.buf, at.t, &v)
	}
	return err
}

func (p *printer) end(bracket byte) {
	if last := len(p.buf) - 1; p.buf[last] == ',' {
		p.buf = p.buf[:last]
	}
	p.buf = append(p.buf, bracket)
}

func (p *printer) list(at place) error {
	n, err := p.openItems(at)
	if err != nil {
		return err
	}
	p.buf = append(p.buf, '[')
	for i := range n {
		if err := p.value(p.enter(p.schema.item(at.t, i), at.present)); err != nil {
			return at.t.inItem(err, i)
		}
		p.buf = append(p.buf, ',')
	}
	p.close()
	p.end(']')
	return nil
}

// pair completes an entry whose quoted key was written from start on.
func (p *printer) pair(start, rank int, at place) error {
	keyEnd := len(p.buf) - len(`"`)
	p.buf = append(p.buf, ':')
	if err := p.value(at); err != nil {
		return err
	}
	p.buf = append(p.buf, ',')
	p.spans = append(p.spans, span{start, keyEnd, len(p.buf), rank})
	return nil
}

func (p *printer) record(at place) error {
	p.buf = append(p.buf, '{')
	first := len(p.spans)
	if err := p.fields(at, func(i int, present bool) error {
		f, start := &at.t.Fields[i], len(p.buf)
		if !present && f.Optional {
			return nil
		}
		p.buf = appendString(p.buf, f.Name)
		return p.pair(start, i, p.enter(p.schema.at(f.Type), present))
	}); err != nil {
		return err
	}
	p.sort(p.buf, first)
	p.end('}')
	return nil
}

// entries writes a map as an object, sorted by its keys.
func (p *printer) entries(t *Type) error {
	n, err := p.openDynamicMap()
	if err != nil {
		return err
	}
	p.buf, p.spans = append(p.buf, '{'), slices.Grow(p.spans, n)
	key, elem := p.schema.entry(t)
	first := len(p.spans)
	for range n {
		start := len(p.buf)
		if err := p.key(key); err != nil {
			return inKey(err)
		}
		name := p.buf[start : len(p.buf)-1]
		if err := p.pair(start, 0, p.enter(elem, true)); err != nil {
			return inJSONEntry(err, name)
		}
	}
	if repeated := p.sort(p.buf, first); repeated != nil {
		return inJSONEntry(errSameSpelling, repeated)
	}
	p.close()
	p.end('}')
	return nil
}

func (p *printer) key(t *Type) error {
	at, err := p.enterKey(t)
	if err != nil {
		return err
	}
	start := len(p.buf)
	if err := p.text(at); err != nil {
		return err
	}
	p.spare = append(p.spare[:0], p.buf[start:]...)
	p.buf = appendString(p.buf[:start], strings.ToValidUTF8(view(p.spare), "\uFFFD"))
	return nil
}

// inJSONEntry is inEntry for a key as it was written, less its closing quote.
func inJSONEntry(err error, written []byte) error {
	var key string
	_ = json.Unmarshal([]byte(string(written)+`"`), &key) // appendString wrote it
	return inEntry(err, key)
}
