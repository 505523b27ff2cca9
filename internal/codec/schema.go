package codec

import (
	"fmt"
	"strings"
)

// Schema describes a type to a program that does not have it. It is plain data, which can itself be sent or
// written as JSON. Its methods are safe on any content: a part that makes no sense gives an error where it is met.
type Schema struct {
	Root  int    `json:"root"` // the type described, as an index in Types
	Types []Type `json:"types"`
}

// Type is one type in a Schema. It refers to others by their index in Schema.Types.
type Type struct {
	Kind      Kind    `json:"kind"`
	Name      string  `json:"name,omitempty"` // as Go writes it: "[]shop.User"
	Nullable  bool    `json:"nullable,omitempty"`
	Bits      int     `json:"bits,omitempty"`      // of a number
	Len       int     `json:"len,omitempty"`       // of an array
	Key       int     `json:"key,omitempty"`       // of a map
	Elem      int     `json:"elem,omitempty"`      // of a pointer, list, array or map
	Fields    []Field `json:"fields,omitempty"`    // of a struct, or the arguments
	Extension string  `json:"extension,omitempty"` // the Extension's name
}

// Field is a struct's field or a method's argument.
type Field struct {
	Name     string `json:"name"` // on the wire; of an argument, its number
	GoName   string `json:"go,omitempty"`
	Type     int    `json:"type"`
	Optional bool   `json:"optional,omitempty"` // not sent when empty
}

// Kind says how a Type is sent.
type Kind string

// The kinds of Type.
const (
	KindBool      Kind = "bool"
	KindInt       Kind = "int"
	KindUint      Kind = "uint"
	KindFloat     Kind = "float"
	KindDuration  Kind = "duration" // nanoseconds
	KindString    Kind = "string"
	KindBytes     Kind = "bytes"
	KindByteArray Kind = "bytearray"
	KindTime      Kind = "time"
	KindText      Kind = "text"   // by MarshalText
	KindBinary    Kind = "binary" // by MarshalBinary
	KindJSON      Kind = "json"   // a string of JSON
	KindExtension Kind = "extension"
	KindAny       Kind = "any"
	KindPointer   Kind = "pointer"
	KindList      Kind = "list"
	KindArray     Kind = "array"
	KindMap       Kind = "map"
	KindStruct    Kind = "struct"
	KindArgs      Kind = "args"
)

// at returns a type by its index; one of no kind if there is none, or if it makes no sense.
func (s *Schema) at(i int) *Type {
	if s == nil || i < 0 || i >= len(s.Types) || !s.Types[i].sound() {
		return &Type{}
	}
	return &s.Types[i]
}

func (t *Type) sound() bool {
	switch t.Kind {
	case KindInt, KindUint, KindDuration:
		return t.Bits == 8 || t.Bits == 16 || t.Bits == 32 || t.Bits == 64
	case KindFloat:
		return t.Bits == 32 || t.Bits == 64
	default:
		return t.Len >= 0
	}
}

func (s *Schema) root() *Type {
	if s == nil {
		return &Type{}
	}
	return s.at(s.Root)
}

// target looks through a pointer. No sound schema has two in a row, so no walk can go round in pointers.
func (s *Schema) target(t *Type) *Type {
	if t.Kind == KindPointer {
		return s.at(t.Elem)
	}
	return t
}

func errUnknownKind(t *Type) error {
	return fmt.Errorf("the type's description is damaged, or from a newer release (kind %q)", clip(string(t.Kind)))
}

// String is the type as Go writes it: "[]*shop.User", or "(int64, string)" for arguments.
func (s *Schema) String() string {
	const most = 4096
	root := s.root()
	if root.Kind != KindArgs {
		return root.spelling()
	}
	var names []string
	size := 0
	for _, f := range root.Fields {
		name := s.at(f.Type).spelling()
		if size += len(name); size > most {
			names = append(names, "...")
			break
		}
		names = append(names, name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func (t *Type) spelling() string {
	if t.Name == "" {
		return "?"
	}
	return strings.ReplaceAll(t.Name, "interface {}", "any")
}

// Args returns the schema of each argument, or nil if s does not describe arguments.
func (s *Schema) Args() []*Schema {
	root := s.root()
	if root.Kind != KindArgs {
		return nil
	}
	args := make([]*Schema, len(root.Fields))
	for i, f := range root.Fields {
		args[i] = &Schema{Root: f.Type, Types: s.Types}
	}
	return args
}

// HoldsBool reports whether true is a value of the type.
func (s *Schema) HoldsBool() bool {
	kind := s.target(s.root()).Kind
	return kind == KindBool || kind == KindAny
}

// lookup finds fields by name for the length of one walk.
type lookup struct {
	schema  *Schema
	indexes map[*Type]map[string]int // of wide structs, which a search for each key would make quadratic
}

// field returns the index of the field with this wire name, or else this Go name, or -1.
func (l *lookup) field(t *Type, name string) int {
	const narrow = 16
	if len(t.Fields) > narrow {
		if i, ok := l.index(t)[name]; ok {
			return i
		}
		return -1
	}
	found := -1
	for i := range t.Fields {
		if t.Fields[i].Name == name {
			return i
		}
		if found < 0 && t.Fields[i].GoName == name {
			found = i
		}
	}
	return found
}

func (l *lookup) index(t *Type) map[string]int {
	if index, ok := l.indexes[t]; ok {
		return index
	}
	index := make(map[string]int, 2*len(t.Fields))
	for i := len(t.Fields) - 1; i >= 0; i-- {
		index[t.Fields[i].GoName] = i
	}
	for i, f := range t.Fields {
		index[f.Name] = i
	}
	if l.indexes == nil {
		l.indexes = map[*Type]map[string]int{}
	}
	l.indexes[t] = index
	return index
}
