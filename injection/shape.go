package injection

import (
	"github.com/seawall/seawall/internal/codec"
	lua "github.com/yuin/gopher-lua"
)

// shape is a schema's type, linked to its parts and with pointers looked through.
// A nil shape is a value of unknown type.
type shape struct {
	schema    *codec.Schema
	kind      codec.Kind
	key, elem *shape
	names     []lua.LValue          // a struct's wire names, in order
	fields    map[string]*shape     // by wire name
	aliases   map[string]lua.LValue // Go names that differ, to wire names
}

func shapeOf(schema *codec.Schema) *shape {
	if schema == nil {
		return nil
	}
	shapes := make([]shape, len(schema.Types))
	at := func(i int) *shape {
		if i >= 0 && i < len(shapes) && schema.Types[i].Kind == codec.KindPointer {
			i = schema.Types[i].Elem
		}
		if i < 0 || i >= len(shapes) {
			return &shape{} // the codec reports a damaged schema
		}
		return &shapes[i]
	}
	for i, t := range schema.Types {
		s := &shapes[i]
		s.kind = t.Kind
		switch t.Kind {
		case codec.KindMap:
			s.key, s.elem = at(t.Key), at(t.Elem)
		case codec.KindList, codec.KindArray:
			s.elem = at(t.Elem)
		case codec.KindStruct:
			s.fields, s.aliases = map[string]*shape{}, map[string]lua.LValue{}
			for _, f := range t.Fields {
				s.names, s.fields[f.Name] = append(s.names, lua.LString(f.Name)), at(f.Type)
			}
			for _, f := range t.Fields {
				if s.fields[f.GoName] == nil && f.GoName != "" {
					s.aliases[f.GoName] = lua.LString(f.Name)
				}
			}
		default:
		}
	}
	root := *at(schema.Root)
	root.schema = schema
	return &root
}

func (s *shape) is(kind codec.Kind) bool { return s != nil && s.kind == kind }

func (s *shape) keys() *shape {
	if s == nil {
		return nil
	}
	return s.key
}

func (s *shape) elements() *shape {
	if s == nil {
		return nil
	}
	return s.elem
}

// field returns the shape of a struct's field, by either of its names.
func (s *shape) field(name string) *shape {
	if wire, ok := s.aliases[name]; ok {
		name = wire.String()
	}
	return s.fields[name]
}
