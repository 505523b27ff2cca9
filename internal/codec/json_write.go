package codec

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// JSON has no such numbers, so they are strings.
const (
	jsonNaN = "NaN"
	jsonInf = "Infinity"
)

// object is a struct on its way to JSON, with its fields in order.
type object []member

type member struct {
	field *Field // nil if left out
	value any
}

const memberSize = unsafe.Sizeof(member{})

// ToJSON returns an encoded value of the type as JSON.
func (s *Schema) ToJSON(data []byte) ([]byte, error) {
	tree, err := s.decode(data, true)
	if err != nil {
		return nil, err
	}
	return appendJSON(make([]byte, 0, len(data)+len(data)/2), tree)
}

// appendJSON writes a tree that decoder or parseJSON made, and so bounded.
func appendJSON(dst []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case bool:
		return strconv.AppendBool(dst, v), nil
	case int64:
		return strconv.AppendInt(dst, v, 10), nil
	case uint64:
		return strconv.AppendUint(dst, v, 10), nil
	case string:
		return appendString(dst, v), nil
	case []any:
		return appendList(dst, v)
	case object:
		return appendObject(dst, v)
	case map[any]any:
		return appendMap(dst, pairsOf(v))
	case map[string]any:
		return appendMap(dst, pairsOf(v))
	case json.RawMessage:
		if len(v) == 0 {
			return append(dst, "null"...), nil
		}
	}
	if name := nonFinite(v); name != "" {
		v = name
	}
	text, err := json.Marshal(v)
	return append(dst, text...), err
}

// appendString spares the usual string, in which nothing needs escaping, the cost of json.Marshal.
func appendString(dst []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			text, _ := json.Marshal(s) // A string always marshals.
			return append(dst, text...)
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}

func nonFinite(v any) string {
	f, _ := v.(float64)
	if narrow, ok := v.(float32); ok {
		f = float64(narrow)
	}
	switch {
	case math.IsNaN(f):
		return jsonNaN
	case math.IsInf(f, 1):
		return jsonInf
	case math.IsInf(f, -1):
		return "-" + jsonInf
	}
	return ""
}

func appendList(dst []byte, list []any) (_ []byte, err error) {
	dst = append(dst, '[')
	for i, v := range list {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = appendJSON(dst, v); err != nil {
			return nil, inElement(err, i)
		}
	}
	return append(dst, ']'), nil
}

func appendObject(dst []byte, members object) (_ []byte, err error) {
	dst = append(dst, '{')
	start := len(dst)
	for _, m := range members {
		if m.field == nil {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = appendString(dst, m.field.Name)
		if dst, err = appendJSON(append(dst, ':'), m.value); err != nil {
			return nil, inField(err, m.field.Name)
		}
	}
	return append(dst, '}'), nil
}

// appendMap writes a map as an object, sorted by the text of its keys.
func appendMap(dst []byte, pairs []pair) (_ []byte, err error) {
	names, members := make([]Field, len(pairs)), make(object, len(pairs))
	for i, p := range pairs {
		if names[i].Name, err = scalarText(p.key); err != nil {
			return nil, inKey(err)
		}
		names[i].Name = strings.ToValidUTF8(names[i].Name, "\uFFFD")
		members[i] = member{&names[i], p.value}
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.field.Name, b.field.Name) })
	for i := 1; i < len(members); i++ {
		if name := members[i].field.Name; name == members[i-1].field.Name {
			return nil, inEntry(errors.New("two keys have this spelling in JSON"), name)
		}
	}
	return appendObject(dst, members)
}

// scalarText is a value's JSON, without the quotes if that is a string.
func scalarText(v any) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case []byte:
		return base64.StdEncoding.EncodeToString(v), nil
	case time.Time:
		text, err := v.MarshalText()
		return string(text), err
	}
	if name := nonFinite(v); name != "" {
		return name, nil
	}
	text, err := appendJSON(nil, v)
	return string(text), err
}
