// Package codec owns values on the wire, and the description of their types.
package codec

import (
	"errors"
	"reflect"
)

const MaxDepth = 100

type Extension interface {
	Name() string
	Handles(t reflect.Type) bool
	Append(dst []byte, v reflect.Value) ([]byte, error)
	Decode(data []byte, v reflect.Value) error
}

type Codec struct{}

type Schema struct{}

func Compile(t reflect.Type, exts ...Extension) (*Codec, error) { return nil, errors.ErrUnsupported }
func CompileArgs(tuple reflect.Type, exts ...Extension) (*Codec, error) {
	return nil, errors.ErrUnsupported
}
func (c *Codec) Append(dst []byte, v reflect.Value) ([]byte, error) {
	return nil, errors.ErrUnsupported
}
func (c *Codec) Decode(data []byte, v reflect.Value) error     { return errors.ErrUnsupported }
func (c *Codec) Schema() *Schema                               { return nil }
func (s *Schema) String() string                               { return "" }
func (s *Schema) Args() []*Schema                              { return nil }
func (s *Schema) Zero() []byte                                 { return nil }
func (s *Schema) HoldsBool() bool                              { return false }
func (s *Schema) FromJSON(json []byte) ([]byte, error)         { return nil, errors.ErrUnsupported }
func (s *Schema) ToJSON(data []byte) ([]byte, error)           { return nil, errors.ErrUnsupported }
func (s *Schema) Decode(data []byte) (any, error)              { return nil, errors.ErrUnsupported }
func (s *Schema) Encode(v any) ([]byte, error)                 { return nil, errors.ErrUnsupported }
func (s *Schema) Text(args []byte, path string) (string, bool) { return "", false }
func Canonical(dst, data []byte) ([]byte, error)               { return nil, errors.ErrUnsupported }
func Argument(args []byte, n int) ([]byte, bool)               { return nil, false }
