package codegen

import (
	"go/types"
	"iter"
	"strings"
)

// spelled yields t and every type written inside it. It stops at names: their definitions are not spelled out.
func spelled(t types.Type) iter.Seq[types.Type] {
	return func(yield func(types.Type) bool) {
		for queue := []types.Type{t}; len(queue) > 0 && yield(queue[0]); {
			queue = append(queue[1:], parts(queue[0])...)
		}
	}
}

func parts(t types.Type) []types.Type {
	var inner []types.Type
	switch t := t.(type) {
	case *types.Map:
		inner = append(inner, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		inner = append(inner, t.Elem())
	case interface{ TypeArgs() *types.TypeList }:
		for arg := range t.TypeArgs().Types() {
			inner = append(inner, arg)
		}
	case *types.Struct:
		for field := range t.Fields() {
			inner = append(inner, field.Type())
		}
	case *types.Signature:
		inner = append(inner, t.Params(), t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			inner = append(inner, v.Type())
		}
	}
	return inner
}

// unresolved reports whether part of t failed to compile.
func unresolved(t types.Type) bool {
	for part := range spelled(t) {
		if types.Unalias(part) == types.Typ[types.Invalid] {
			return true
		}
	}
	return false
}

// unnameable describes the first part of t that code in from cannot write, or returns "". Only a method embedded
// from another package can have one.
func unnameable(t types.Type, from *types.Package) string {
	hidden := func(o types.Object) bool { return o.Pkg() != nil && o.Pkg() != from && !o.Exported() }
	for part := range spelled(t) {
		switch part := part.(type) {
		case interface{ Obj() *types.TypeName }:
			o := part.Obj()
			if hidden(o) {
				return o.Pkg().Name() + "." + o.Name() + ", which is not exported"
			}
			if o.Pkg() != nil && !importable(o.Pkg().Path(), from.Path()) {
				return o.Pkg().Path() + "." + o.Name() + ", which is internal"
			}
		case *types.Struct:
			for field := range part.Fields() {
				if hidden(field) {
					return "a struct with the unexported field " + field.Name()
				}
			}
		}
	}
	return ""
}

// importable applies the go command's rule for internal folders.
func importable(path, from string) bool {
	i := strings.LastIndex(path+"/", "/internal/")
	return i < 0 || strings.HasPrefix(from+"/", path[:i+1])
}
