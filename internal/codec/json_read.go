package codec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// FromJSON encodes a JSON text as a value of the type. An unknown or repeated field, a wrong type or a number that does
// not fit is an error that says where it is.
func (s *Schema) FromJSON(text []byte) ([]byte, error) {
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if !isJSON(view(text)) {
		return nil, fmt.Errorf("invalid JSON: %w", whyNotJSON(text))
	}
	return s.build(func(e *encoder) error {
		e.buf, e.json.text = slices.Grow(e.buf, len(text)), view(text)
		root := s.root()
		v, err := e.json.next()
		switch {
		case err != nil:
			return err
		case v.class == classNil && root.Kind == KindArgs && len(root.Fields) > 0:
			return errors.New("got null, want a list of the arguments")
		}
		return e.value(root, v)
	})
}

// isJSON asks for UTF-8 too, since encoding/json would replace other bytes without a word.
func isJSON(text string) bool { return utf8.ValidString(text) && json.Valid(bytesOf(text)) }

func whyNotJSON(text []byte) error {
	switch err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage)); {
	case !utf8.Valid(text):
		return errors.New("the text is not UTF-8")
	case errors.Is(err, io.EOF):
		return errors.New("the text is empty")
	case err != nil:
		return err
	}
	return errors.New("more text follows the value")
}

// jsonReader finds the values in a text that isJSON has passed, and so checks no syntax.
type jsonReader struct {
	text string
	pos  int
}

// peek moves to the next value or closing bracket, and returns its first byte.
func (r *jsonReader) peek() byte {
	for ; ; r.pos++ {
		if c := r.text[r.pos]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
}

// token reads a leaf or a bracket.
func (r *jsonReader) token() string {
	first := r.peek()
	start := r.pos
	r.pos++
	switch first {
	case '[', ']', '{', '}':
	case '"':
		for ; r.text[r.pos] != '"'; r.pos++ {
			if r.text[r.pos] == '\\' {
				r.pos++
			}
		}
		r.pos++
	default:
		for r.pos < len(r.text) && !endsWord(r.text[r.pos]) {
			r.pos++
		}
	}
	return r.text[start:r.pos]
}

func endsWord(c byte) bool { return c <= ' ' || c == ',' || c == ']' || c == '}' }

// next reads a leaf, or the start of a list or a map, whose rest is for each or whole to read.
func (r *jsonReader) next() (v datum, err error) {
	switch v.literal = r.token(); v.literal[0] {
	case '[':
		v.class = classList
	case '{':
		v.class = classMap
	case 'n':
		v.class = classNil
	case 't':
		v.number = boolDatum(true).number
	case 'f':
		v.class = classBool
	case '"':
		v.class = classString
		if v.text = v.literal[1 : len(v.literal)-1]; strings.IndexByte(v.text, '\\') >= 0 {
			v.text, err = unquote(v.literal)
		}
	default:
		v.class = classFloat
	}
	return v, err
}

// unquote refuses half of a surrogate pair, for which encoding/json silently gives U+FFFD.
func unquote(literal string) (text string, err error) {
	const replacement = "\uFFFD"
	err = json.Unmarshal(bytesOf(literal), &text)
	if n := strings.Count(text, replacement); n > 0 && n > strings.Count(literal, replacement)+strings.Count(strings.ToLower(literal), `\ufffd`) {
		return "", fmt.Errorf("invalid JSON: the string %s has half of a surrogate pair", clip(literal))
	}
	return text, err
}

// each visits the rest of a list or a map. A list's elements have no keys.
func (r *jsonReader) each(c class, visit func(key, value datum) error) (err error) {
	for next := r.peek(); next != ']' && next != '}'; next = r.peek() {
		var key, value datum
		if c == classMap {
			key, err = r.next()
		}
		if err == nil {
			value, err = r.next()
		}
		if err == nil {
			err = visit(key, value)
		}
		if err != nil {
			return err
		}
	}
	r.pos++
	return nil
}

// whole reads the rest of the value that next has just returned, and returns all of its text.
func (r *jsonReader) whole(v *datum) string {
	if v.literal != "[" && v.literal != "{" {
		return v.literal
	}
	start := r.pos - 1
	for depth := 1; depth > 0; {
		switch r.token()[0] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
	}
	return r.text[start:r.pos]
}
