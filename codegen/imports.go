package codegen

import (
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// imports names the packages that a generated file uses.
type imports struct {
	home  *types.Package
	scope *scope
	names map[string]importName // by import path
}

type importName struct{ declared, local string }

// qualify is a types.Qualifier that imports each package as it is mentioned.
func (im *imports) qualify(pkg *types.Package) string {
	if pkg == im.home {
		return ""
	}
	return im.add(pkg.Path(), pkg.Name())
}

func (im *imports) add(path, name string) string {
	if _, ok := im.names[path]; !ok {
		im.names[path] = importName{declared: name, local: im.scope.pick(name)}
	}
	return im.names[path].local
}

// lines gives the import block: the standard library, an empty line, and the rest.
func (im *imports) lines() []string {
	var standard, others []string
	for _, p := range slices.Sorted(maps.Keys(im.names)) {
		line := strconv.Quote(p)
		if name := im.names[p]; name.local != name.declared || name.local != path.Base(p) {
			line = name.local + " " + line
		}
		if root, _, _ := strings.Cut(p, "/"); strings.Contains(root, ".") {
			others = append(others, line)
		} else {
			standard = append(standard, line)
		}
	}
	return slices.Concat(standard, []string{""}, others)
}
