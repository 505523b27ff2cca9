package codec

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"
)

// scalar writes a leaf of a tree as a value of type t.
func (e *encoder) scalar(t *Type, v any) error {
	switch t.Kind {
	case KindBool:
		b, ok := v.(bool)
		if !ok {
			return wrongType(v, "a bool")
		}
		e.bool(b)
		return nil
	case KindInt, KindUint, KindDuration:
		return e.integer(t, v)
	case KindFloat:
		return e.float(t, v)
	case KindTime:
		return e.instant(v)
	case KindString, KindText, KindJSON:
		return e.words(t, v)
	case KindBytes, KindByteArray, KindBinary, KindExtension:
		return e.blob(t, v)
	default:
		return errUnknownKind(t)
	}
}

func (e *encoder) zeroScalar(t *Type) error {
	switch t.Kind {
	case KindBool:
		e.bool(false)
	case KindInt, KindUint, KindDuration, KindFloat:
		return e.scalar(t, int64(0))
	case KindString:
		e.string("")
	case KindTime:
		e.time(time.Time{})
	case KindByteArray:
		if err := e.afford(t.Len); err != nil {
			return err
		}
		e.bytes(make([]byte, t.Len))
	case KindText, KindBinary, KindJSON, KindExtension:
		e.null()
	default:
		return errUnknownKind(t)
	}
	return nil
}

// untyped writes a tree where the type, t, is `any`.
func (e *encoder) untyped(t *Type, v any) error {
	switch v := v.(type) {
	case bool:
		e.bool(v)
	case string:
		e.string(v)
	case []byte:
		e.bytes(v)
	case time.Time:
		e.time(v)
	case []any:
		return e.list(t, t, v)
	case map[any]any, map[string]any:
		return e.entries(t, t, v)
	default:
		n, err := numberOf(v, "a value that can be sent")
		e.number(n)
		return err
	}
	return nil
}

func numberOf(v any, want string) (number, error) {
	if literal, ok := v.(json.Number); ok {
		return parseNumber(string(literal))
	}
	switch rv := reflect.ValueOf(v); {
	case rv.CanInt():
		return intNumber(rv.Int()), nil
	case rv.CanUint():
		return uintNumber(rv.Uint()), nil
	case rv.CanFloat():
		return floatNumber(rv.Float()), nil
	}
	return number{}, wrongType(v, want)
}

func (e *encoder) integer(t *Type, v any) (err error) {
	var n number
	text, isText := v.(string)
	if literal, ok := v.(json.Number); ok {
		n, err = parseInteger(string(literal))
	} else if isText && t.Kind == KindDuration {
		d, parseErr := time.ParseDuration(text)
		if parseErr != nil {
			return fmt.Errorf("%q is not a duration such as \"1.5s\"", clip(text))
		}
		n = intNumber(int64(d))
	} else {
		n, err = numberOf(v, "a number")
	}
	if err != nil {
		return err
	}
	if t.Kind == KindUint {
		_, err = n.unsigned(t.Bits)
	} else {
		_, err = n.signed(t.Bits)
	}
	e.number(n.whole())
	return err
}

// float rounds to the nearest value of the type, as a Go constant does: people write 0.1, which no float holds.
func (e *encoder) float(t *Type, v any) error {
	f, err := floatOf(v, t.Bits)
	if err != nil {
		return err
	}
	if t.Bits == 64 {
		e.float64(f)
		return nil
	}
	if math.IsInf(float64(float32(f)), 0) && !math.IsInf(f, 0) {
		return floatNumber(f).misfit("float", t.Bits)
	}
	e.float32(float32(f))
	return nil
}

func floatOf(v any, width int) (float64, error) {
	switch v {
	case jsonNaN:
		return math.NaN(), nil
	case jsonInf:
		return math.Inf(1), nil
	case "-" + jsonInf:
		return math.Inf(-1), nil
	}
	if literal, ok := v.(json.Number); ok {
		return parseFloat(string(literal), width)
	}
	n, err := numberOf(v, "a number")
	if err != nil {
		return 0, err
	}
	return n.float(64)
}

func (e *encoder) instant(v any) error {
	switch v := v.(type) {
	case time.Time:
		e.time(v)
	case string:
		t, err := time.Parse(time.RFC3339Nano, v)
		if err != nil {
			return fmt.Errorf("%q is not a time such as \"2006-01-02T15:04:05Z\"", clip(v))
		}
		e.time(t)
	default:
		return wrongType(v, "a time")
	}
	return nil
}

// words writes the kinds that are a string on the wire.
func (e *encoder) words(t *Type, v any) error {
	text, ok := v.(string)
	switch {
	case t.Kind == KindJSON && e.json:
		raw, err := appendJSON(nil, v)
		e.text(raw)
		return err
	case !ok:
		return wrongType(v, "a string")
	case t.Kind == KindJSON && text != "" && !json.Valid([]byte(text)):
		return errors.New("the string is not valid JSON")
	}
	e.string(text)
	return nil
}

func (e *encoder) blob(t *Type, v any) (err error) {
	b, ok := v.([]byte)
	if text, isText := v.(string); isText && e.json {
		if b, err = base64.StdEncoding.DecodeString(text); err != nil {
			return fmt.Errorf("bytes are written in base64: %w", err)
		}
	} else if isText {
		b = []byte(text)
	} else if !ok {
		return wrongType(v, "a string of bytes")
	}
	switch {
	case t.Kind == KindByteArray && len(b) != t.Len:
		return wrongCount(len(b), t.Len, "bytes")
	case t.Kind == KindExtension:
		start := e.openExtension(t.Extension)
		e.buf = append(e.buf, b...)
		e.closeExtension(start)
	default:
		e.bytes(b)
	}
	return nil
}

func wrongType(v any, want string) error {
	var got string
	switch v.(type) {
	case bool:
		got = "a bool"
	case int64, uint64, float64, json.Number:
		got = "a number"
	case string:
		got = "a string"
	case []any:
		got = "a list"
	case map[any]any, map[string]any:
		got = "a map"
	default:
		got = fmt.Sprintf("%T", v)
	}
	return fmt.Errorf("got %s, want %s", got, want)
}
