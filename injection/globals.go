package injection

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/ast"
)

// ErrUnknownGlobal is in the error of a script that reads a global which it was not given. The script may be right for a
// consumer that grants a namespace of that name.
var ErrUnknownGlobal = errors.New("unknown global")

// globals says which globals a chunk may read, besides the libraries.
type globals struct {
	call       bool // args, err, method, metadata and call_local
	namespaces map[string]Namespace
	unchecked  bool // any name may be a namespace
}

func isLibraryGlobal(name string) bool {
	switch name {
	case "assert", "error", "ipairs", "next", "pairs", "pcall", "select", "tonumber", "tostring",
		"type", "unpack", "math", "string", "table":
		return true
	}
	return false
}

func isCallGlobal(name string) bool {
	switch name {
	case "args", "err", "method", "metadata", "call_local":
		return true
	}
	return false
}

// global rewrites the reading of a global. What belongs to a call is fetched when it is first used.
func (r *rewriter) global(e *ast.IdentExpr) ast.Expr {
	name := e.Value
	_, granted := r.namespaces[name]
	switch {
	case name == "null":
		return at(e, &ast.NilExpr{})
	case isLibraryGlobal(name), r.call && name == "call_local":
		return e
	case r.call && isCallGlobal(name):
		return operator(e, name)
	case granted || r.unchecked:
		return operator(e, "namespace", text(e, name))
	case !r.call:
		r.reject(e, "%w %.64q: a namespace sees only the libraries", ErrUnknownGlobal, name)
	}
	names := append([]string{"args", "err", "method", "metadata", "call_local"}, slices.Sorted(maps.Keys(r.namespaces))...)
	r.reject(e, "%w %.64q: this script sees %s and the libraries; text needs quotes, and a namespace the policy key namespaces",
		ErrUnknownGlobal, name, strings.Join(names, ", "))
	return nil
}

// index rewrites object[key]. Reading from args or err does not build their tables.
func (r *rewriter) index(e *ast.AttrGetExpr) ast.Expr {
	if id, ok := e.Object.(*ast.IdentExpr); ok && r.call && r.locals[id.Value] == 0 && (id.Value == "args" || id.Value == "err") {
		if key, ok := e.Key.(*ast.StringExpr); ok && id.Value == "err" && !slices.Contains(errorFields(), key.Value) {
			r.reject(e, "err has no field %.64q; it has %s", key.Value, strings.Join(errorFields(), ", "))
		}
		return operator(e, id.Value+"[]", r.expr(e.Key))
	}
	e.Object, e.Key = r.expr(e.Object), r.expr(e.Key)
	return e
}
