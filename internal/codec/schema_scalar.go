package codec

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"
)

// scalar writes a leaf as a value of type t.
func (e *encoder) scalar(t *Type, v *datum) error {
	switch t.Kind {
	case KindAny:
		return e.untyped(v)
	case KindBool:
		if v.class != classBool {
			return v.mismatch("a bool")
		}
		e.bool(v.bits != 0)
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
		return e.scalar(t, &datum{number: intNumber(0)})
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

// untyped writes a leaf where the type is `any`.
func (e *encoder) untyped(v *datum) error {
	switch v.class {
	case classBool:
		e.bool(v.bits != 0)
	case classString:
		e.string(v.text)
	case classBytes:
		e.bytes(bytesOf(v.text))
	case classExt:
		return e.instant(v)
	default:
		n, err := v.asNumber("a value that can be sent", parseNumber)
		e.number(n)
		return err
	}
	return nil
}

// asNumber reads a number, with parse if JSON wrote it.
func (v *datum) asNumber(want string, parse func(string) (number, error)) (number, error) {
	switch {
	case v.class != classInt && v.class != classUint && v.class != classFloat:
		return number{}, v.mismatch(want)
	case v.fromJSON():
		return parse(v.literal)
	}
	return v.number, nil
}

func (e *encoder) integer(t *Type, v *datum) (err error) {
	var n number
	if v.class == classString && t.Kind == KindDuration {
		d, parseErr := time.ParseDuration(v.text)
		if parseErr != nil {
			return fmt.Errorf("%q is not a duration such as \"1.5s\"", clip(v.text))
		}
		n = intNumber(int64(d))
	} else {
		n, err = v.asNumber("a number", parseInteger)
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
func (e *encoder) float(t *Type, v *datum) error {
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

func floatOf(v *datum, width int) (float64, error) {
	if v.class == classString {
		switch v.text {
		case jsonNaN:
			return math.NaN(), nil
		case jsonInf:
			return math.Inf(1), nil
		case "-" + jsonInf:
			return math.Inf(-1), nil
		}
	}
	n, err := v.asNumber("a number", func(literal string) (number, error) { return parseFloat(literal, width) })
	if err != nil {
		return 0, err
	}
	return n.float(64)
}

func (e *encoder) instant(v *datum) error {
	switch v.class {
	case classExt:
		e.time(v.node.(time.Time))
	case classString:
		t, err := time.Parse(time.RFC3339Nano, v.text)
		if err != nil {
			return fmt.Errorf("%q is not a time such as \"2006-01-02T15:04:05Z\"", clip(v.text))
		}
		e.time(t)
	default:
		return v.mismatch("a time")
	}
	return nil
}

// words writes the kinds that are a string on the wire.
func (e *encoder) words(t *Type, v *datum) error {
	switch {
	case t.Kind == KindJSON && v.fromJSON():
		var compact bytes.Buffer
		err := json.Compact(&compact, bytesOf(e.json.whole(v)))
		e.text(compact.Bytes())
		return err
	case v.class != classString:
		return v.mismatch("a string")
	case t.Kind == KindJSON && v.text != "" && !json.Valid(bytesOf(v.text)):
		return errors.New("the string is not valid JSON")
	}
	e.string(v.text)
	return nil
}

func (e *encoder) blob(t *Type, v *datum) (err error) {
	if v.class != classString && v.class != classBytes {
		return v.mismatch("a string of bytes")
	}
	b := bytesOf(v.text)
	if v.fromJSON() {
		if b, err = base64.StdEncoding.AppendDecode(nil, b); err != nil {
			return fmt.Errorf("bytes are written in base64: %w", err)
		}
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
