package codec

import (
	"fmt"
	"slices"
	"strings"
)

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
	return t.search(name)
}

// search is lookup.field for a single look.
func (t *Type) search(name string) int {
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

func errUnknownField(t *Type, name string) error {
	const most = 20
	if i := slices.IndexFunc(t.Fields, func(f Field) bool {
		return strings.EqualFold(f.Name, strings.TrimSpace(name)) || strings.EqualFold(f.GoName, name)
	}); i >= 0 {
		return fmt.Errorf("unknown field %q (did you mean %q?)", clip(name), clip(t.Fields[i].Name))
	}
	var names []string
	for _, f := range t.Fields[:min(len(t.Fields), most)] {
		names = append(names, clip(f.Name))
	}
	if len(t.Fields) > most {
		names = append(names, "...")
	}
	return fmt.Errorf("unknown field %q (%s has: %s)", clip(name), clip(t.spelling()), strings.Join(names, ", "))
}
