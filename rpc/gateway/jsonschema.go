package gateway

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/seawall/seawall/internal/codec"
)

// schema is the part of JSON Schema that the types need. The zero value allows anything.
type schema struct {
	Ref         string             `json:"$ref,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        typeNames          `json:"type,omitempty"`
	Format      string             `json:"format,omitempty"`
	Encoding    string             `json:"contentEncoding,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Minimum     json.Number        `json:"minimum,omitempty"`
	Maximum     json.Number        `json:"maximum,omitempty"`
	PrefixItems []*schema          `json:"prefixItems,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	MinItems    *int               `json:"minItems,omitempty"`
	MaxItems    *int               `json:"maxItems,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Values      *schema            `json:"additionalProperties,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
}

type typeNames []string

func is(name string) typeNames { return typeNames{name} }

// MarshalJSON writes a single name without a list, which more tools understand.
func (n typeNames) MarshalJSON() ([]byte, error) {
	if len(n) == 1 {
		return json.Marshal(n[0])
	}
	return json.Marshal([]string(n))
}

func reference(name string) *schema { return &schema{Ref: "#/components/schemas/" + name} }

var notInComponentName = regexp.MustCompile(`[^a-zA-Z0-9._-]+`)

// components holds the named types of all services. Two share an entry only if they have one shape,
// since packages, and versions of one, can share a name.
type components struct {
	schemas map[string]*schema
	byShape map[string]string
	byType  map[*codec.Type]string
}

func newComponents() *components {
	return &components{map[string]*schema{}, map[string]string{}, map[*codec.Type]string{}}
}

func (c *components) of(s *codec.Schema) *schema {
	if s == nil {
		return &schema{Type: is("null")}
	}
	return c.at(s.Types, s.Root, 0)
}

// at allows anything where the description makes no sense: it comes from the network.
func (c *components) at(types []codec.Type, i, depth int) *schema {
	if i < 0 || i >= len(types) || depth > codec.MaxDepth {
		return &schema{}
	}
	t := &types[i]
	if !isComponent(t) {
		return c.inline(types, t, depth)
	}
	if c.byType[t] == "" {
		var shape strings.Builder
		writeShape(&shape, types, i, map[int]int{})
		if c.byType[t] = c.byShape[shape.String()]; c.byType[t] == "" {
			name := c.freeName(t)
			c.byType[t], c.byShape[shape.String()], c.schemas[name] = name, name, &schema{}
			c.schemas[name] = c.inline(types, t, 0)
		}
	}
	return reference(c.byType[t])
}

// isComponent holds for every type that can contain itself.
func isComponent(t *codec.Type) bool {
	switch t.Kind {
	case codec.KindList, codec.KindArray, codec.KindMap, codec.KindPointer:
		return !strings.HasPrefix(t.Name, "[") && !strings.HasPrefix(t.Name, "*") && !strings.HasPrefix(t.Name, "map[")
	default:
		return t.Kind == codec.KindStruct
	}
}

func (c *components) freeName(t *codec.Type) string {
	base := strings.Trim(notInComponentName.ReplaceAllString(t.Name, "_"), "_")
	if base == "" || strings.HasPrefix(t.Name, "struct {") {
		base = "Object"
	}
	name := base
	for n := 2; c.schemas[name] != nil; n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	return name
}

// writeShape spells all that a type reaches, whatever the indexes.
func writeShape(b *strings.Builder, types []codec.Type, i int, seen map[int]int) {
	if n, again := seen[i]; again || i < 0 || i >= len(types) {
		fmt.Fprintf(b, "#%d ", n)
		return
	}
	seen[i] = len(seen) + 1
	t := &types[i]
	fmt.Fprintf(b, "(%s %q %t %d %d ", t.Kind, t.Name, t.Nullable, t.Bits, t.Len)
	switch t.Kind {
	case codec.KindList, codec.KindArray, codec.KindMap, codec.KindPointer:
		writeShape(b, types, t.Elem, seen)
	}
	for _, f := range t.Fields {
		b.WriteString(strconv.Quote(f.Name))
		writeShape(b, types, f.Type, seen)
	}
	b.WriteByte(')')
}

func (c *components) inline(types []codec.Type, t *codec.Type, depth int) *schema {
	var s *schema
	switch t.Kind {
	case codec.KindPointer:
		s = c.at(types, t.Elem, depth+1)
	case codec.KindList:
		s = &schema{Type: is("array"), Items: c.at(types, t.Elem, depth+1)}
	case codec.KindArray:
		s = &schema{Type: is("array"), Items: c.at(types, t.Elem, depth+1), MinItems: &t.Len, MaxItems: &t.Len}
	case codec.KindMap:
		s = &schema{Type: is("object"), Values: c.at(types, t.Elem, depth+1)}
	case codec.KindStruct:
		s = &schema{Type: is("object"), Properties: map[string]*schema{}}
		for _, f := range t.Fields {
			s.Properties[f.Name] = c.at(types, f.Type, depth+1)
		}
	case codec.KindArgs:
		if depth > 0 {
			return &schema{}
		}
		s = &schema{Type: is("array"), Items: &schema{}, MinItems: new(len(t.Fields)), MaxItems: new(len(t.Fields))}
		for _, f := range t.Fields {
			s.PrefixItems = append(s.PrefixItems, c.at(types, f.Type, depth+1))
		}
	default:
		s = scalar(t)
	}
	if t.Nullable {
		return orNull(s)
	}
	return s
}

func orNull(s *schema) *schema {
	switch {
	case len(s.Type) == 1:
		s.Type = append(s.Type, "null")
	case s.Ref != "" || s.AnyOf != nil:
		return &schema{AnyOf: []*schema{s, {Type: is("null")}}}
	}
	return s
}

func scalar(t *codec.Type) *schema {
	bits := min(max(t.Bits, 8), 64)
	switch t.Kind {
	case codec.KindBool:
		return &schema{Type: is("boolean")}
	case codec.KindInt:
		s := &schema{Type: is("integer"), Format: "int" + strconv.Itoa(bits)}
		if bits < 32 {
			s.Minimum, s.Maximum = json.Number(strconv.Itoa(-1<<(bits-1))), json.Number(strconv.Itoa(1<<(bits-1)-1))
		}
		return s
	case codec.KindUint:
		most := strconv.FormatUint(math.MaxUint64>>(64-bits), 10)
		return &schema{Type: is("integer"), Format: "uint" + strconv.Itoa(bits), Minimum: "0", Maximum: json.Number(most)}
	case codec.KindDuration:
		return &schema{Type: is("integer"), Format: "int64", Description: `Nanoseconds. A request may also write "1.5s".`}
	case codec.KindFloat:
		s := &schema{Type: is("number"), Format: "double", Description: `Not-a-number and infinities are the strings "NaN", "Infinity" and "-Infinity".`}
		if bits == 32 {
			s.Format = "float"
		}
		return s
	case codec.KindTime:
		return &schema{Type: is("string"), Format: "date-time"}
	case codec.KindString, codec.KindText:
		return &schema{Type: is("string")}
	case codec.KindBytes, codec.KindByteArray, codec.KindBinary, codec.KindExtension:
		return &schema{Type: is("string"), Encoding: "base64"}
	default:
		return &schema{}
	}
}
