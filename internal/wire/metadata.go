package wire

import (
	"iter"
	"strings"
	"unsafe"
)

// Metadata is a call's key-value pairs in their wire form, sorted by key. Being a string, it is
// immutable, costs nothing to send and compares as a whole.
type Metadata string

// All yields the pairs. It stops at anything malformed.
func (m Metadata) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		f := fields{rest: unsafe.Slice(unsafe.StringData(string(m)), len(m))}
		next := func() string {
			n := len(f.text())
			end := len(m) - len(f.rest)
			return string(m[end-n : end])
		}
		for len(f.rest) > 0 {
			key, value := next(), next()
			if f.bad || !yield(key, value) {
				return
			}
		}
	}
}

// Get returns a key's value. Keys ignore case.
func (m Metadata) Get(key string) (string, bool) {
	for k, v := range m.All() {
		if strings.EqualFold(k, key) {
			return v, true
		}
	}
	return "", false
}

// With returns m with the key, in lower case, set to value.
func (m Metadata) With(key, value string) Metadata {
	key = strings.ToLower(key)
	out := make([]byte, 0, 256)
	placed := false
	for k, v := range m.All() {
		if !placed && k >= key {
			out, placed = appendText(appendText(out, key), value), true
		}
		if k != key {
			out = appendText(appendText(out, k), v)
		}
	}
	if !placed {
		out = appendText(appendText(out, key), value)
	}
	return Metadata(out)
}
