package injection

import (
	"fmt"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// A table constructor passes this many fields at a time, since a function has few registers.
const fieldsPerCall = 6

// rewriter checks a chunk's globals and nesting, and turns each operation that could round a number,
// or take unbounded time or memory, into a call of the operator of that name (see operators.go).
// It reports a mistake by panicking.
type rewriter struct {
	globals
	locals   map[string]int // how many declarations of each name are in scope
	declared []string
	depth    int
	reads    int // uses of locals so far
}

func (r *rewriter) reject(where ast.PositionHolder, format string, args ...any) {
	panic(fmt.Errorf("%d: %w", where.Line(), fmt.Errorf(format, args...)))
}

func (r *rewriter) descend(where ast.PositionHolder) {
	if r.depth++; r.depth > maxNesting {
		r.reject(where, "nested more than %d deep", maxNesting)
	}
}

func at[N ast.PositionHolder](where ast.PositionHolder, node N) N {
	node.SetLine(where.Line())
	node.SetLastLine(where.LastLine())
	return node
}

func text(where ast.PositionHolder, s string) ast.Expr { return at(where, &ast.StringExpr{Value: s}) }

func variable(where ast.PositionHolder, name string) ast.Expr {
	return at(where, &ast.IdentExpr{Value: name})
}

func call(fn ast.Expr, args ...ast.Expr) *ast.FuncCallExpr {
	return at(fn, &ast.FuncCallExpr{Func: fn, Args: args, AdjustRet: true})
}

func operator(where ast.PositionHolder, name string, args ...ast.Expr) *ast.FuncCallExpr {
	return call(variable(where, operatorPrefix+name), args...)
}

// values is the expressions as one call with all of their values.
func values(exprs ...ast.Expr) *ast.FuncCallExpr {
	c := operator(exprs[0], "...", exprs...)
	c.AdjustRet = false
	return c
}

// localName keeps a script's `arg` apart from the one that the compiler declares.
func localName(name string) string {
	if name == "arg" {
		return "(arg)"
	}
	return name
}

func (r *rewriter) declare(names []string) {
	for i, name := range names {
		r.locals[name]++
		r.declared = append(r.declared, name)
		names[i] = localName(name)
	}
}

// scope opens a scope, and returns the function that closes it.
func (r *rewriter) scope() func() {
	outer := len(r.declared)
	return func() {
		for _, name := range r.declared[outer:] {
			r.locals[name]--
		}
		r.declared = r.declared[:outer]
	}
}

func (r *rewriter) block(stmts []ast.Stmt, names ...string) []ast.Stmt {
	defer r.scope()()
	r.declare(names)
	return r.statements(stmts)
}

func (r *rewriter) statements(stmts []ast.Stmt) []ast.Stmt {
	out := make([]ast.Stmt, 0, len(stmts))
	for _, s := range stmts {
		r.descend(s)
		out = append(out, r.statement(s)...)
		r.depth--
	}
	return out
}

func (r *rewriter) statement(stmt ast.Stmt) []ast.Stmt {
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		stmt = r.assign(s, s.Lhs, s.Rhs)
	case *ast.FuncDefStmt:
		target := s.Name.Func
		if target == nil {
			target = at(s, &ast.AttrGetExpr{Object: s.Name.Receiver, Key: text(s, s.Name.Method)})
			s.Func.ParList.Names = slices.Insert(s.Func.ParList.Names, 0, "self")
		}
		stmt = r.assign(s, []ast.Expr{target}, []ast.Expr{s.Func})
	case *ast.LocalAssignStmt:
		if len(s.Names) == 1 && len(s.Exprs) == 1 {
			if fn, ok := s.Exprs[0].(*ast.FunctionExpr); ok { // it sees its own name
				r.declare(s.Names)
				charge := operator(s, "function", r.function(fn))
				return []ast.Stmt{at(s, &ast.FuncCallStmt{Expr: charge}), s}
			}
		}
		r.exprs(s.Exprs)
		r.declare(s.Names)
	case *ast.FuncCallStmt:
		s.Expr = r.expr(s.Expr)
	case *ast.DoBlockStmt:
		s.Stmts = r.block(s.Stmts)
	case *ast.WhileStmt:
		s.Condition, s.Stmts = r.expr(s.Condition), r.block(s.Stmts)
	case *ast.RepeatStmt:
		defer r.scope()()
		s.Stmts = r.statements(s.Stmts)
		s.Condition = r.expr(s.Condition)
	case *ast.IfStmt:
		s.Condition, s.Then, s.Else = r.expr(s.Condition), r.block(s.Then), r.block(s.Else)
	case *ast.NumberForStmt:
		s.Init, s.Limit = r.expr(s.Init), r.expr(s.Limit)
		if s.Step != nil {
			s.Step = r.expr(s.Step)
		}
		s.Stmts, s.Name = r.block(s.Stmts, s.Name), localName(s.Name)
	case *ast.GenericForStmt:
		// Given fewer than three values, the compiler leaves the loop's registers as they were.
		s.Exprs = []ast.Expr{values(r.exprs(s.Exprs)...)}
		s.Stmts = r.block(s.Stmts, s.Names...)
	case *ast.ReturnStmt:
		r.exprs(s.Exprs)
	}
	return []ast.Stmt{stmt}
}

// assign evaluates everything into temporaries first. The compiler would write to a local while
// its old value is still needed, as in `a, b = b, a`, or `x = f(x)` for a parameter.
func (r *rewriter) assign(where ast.Stmt, targets, exprs []ast.Expr) ast.Stmt {
	var stmts, stores []ast.Stmt
	count := 0
	hold := func(n int, exprs ...ast.Expr) []string {
		names := make([]string, n)
		for i := range names {
			count++
			names[i] = "(" + strconv.Itoa(count) + ")"
		}
		stmts = append(stmts, at(where, &ast.LocalAssignStmt{Names: names, Exprs: r.exprs(exprs)}))
		return names
	}
	for _, target := range targets {
		switch t := target.(type) {
		case *ast.IdentExpr:
			if r.locals[t.Value] == 0 {
				r.reject(where, "cannot set the global %.64q: declare it with `local`", t.Value)
			}
			r.reads++
			t.Value = localName(t.Value)
		case *ast.AttrGetExpr:
			names := hold(2, t.Object, t.Key)
			t.Object, t.Key = variable(where, names[0]), variable(where, names[1])
		default:
			r.reject(where, "only a variable or a field can be assigned to")
		}
	}
	for i, name := range hold(len(targets), exprs...) {
		stores = append(stores, at(where, &ast.AssignStmt{Lhs: targets[i : i+1], Rhs: []ast.Expr{variable(where, name)}}))
	}
	return at(where, &ast.DoBlockStmt{Stmts: append(stmts, stores...)})
}

func (r *rewriter) exprs(exprs []ast.Expr) []ast.Expr {
	for i, e := range exprs {
		exprs[i] = r.expr(e)
	}
	return exprs
}

func (r *rewriter) expr(expr ast.Expr) ast.Expr {
	r.descend(expr)
	defer func() { r.depth-- }()
	switch e := expr.(type) {
	case *ast.IdentExpr:
		if r.locals[e.Value] == 0 {
			return r.global(e)
		}
		r.reads++
		e.Value = localName(e.Value)
	case *ast.NumberExpr:
		return r.numeral(e, e.Value)
	case *ast.Comma3Expr:
		all := values(e)
		all.AdjustRet = e.AdjustRet
		return all
	case *ast.AttrGetExpr:
		return r.index(e)
	case *ast.TableExpr:
		return r.table(e)
	case *ast.FuncCallExpr:
		if e.Func != nil {
			e.Func = r.expr(e.Func)
		} else {
			e.Receiver = r.expr(e.Receiver)
		}
		r.exprs(e.Args)
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = r.expr(e.Lhs), r.expr(e.Rhs)
	case *ast.RelationalOpExpr:
		return operator(e, e.Operator, r.expr(e.Lhs), r.expr(e.Rhs))
	case *ast.ArithmeticOpExpr:
		return operator(e, e.Operator, r.expr(e.Lhs), r.expr(e.Rhs))
	case *ast.StringConcatOpExpr:
		return operator(e, "..", r.expr(e.Lhs), r.expr(e.Rhs))
	case *ast.UnaryMinusOpExpr:
		return operator(e, "negate", r.expr(e.Expr))
	case *ast.UnaryNotOpExpr:
		e.Expr = r.expr(e.Expr)
	case *ast.UnaryLenOpExpr:
		return operator(e, "#", r.expr(e.Expr))
	case *ast.FunctionExpr:
		return operator(e, "function", r.function(e), e)
	}
	return expr
}

func (r *rewriter) numeral(where ast.Expr, numeral string) ast.Expr {
	n, err := parseNumber(numeral)
	if err != nil {
		r.reject(where, "%.64s %v", numeral, err)
	}
	if f, ok := n.(lua.LNumber); ok {
		return at(where, &ast.NumberExpr{Value: strconv.FormatFloat(float64(f), 'e', -1, 64)})
	}
	return operator(where, "number", text(where, n.String()))
}

// function rewrites fn in place, and returns a bound on the bytes that one closure of it holds.
func (r *rewriter) function(fn *ast.FunctionExpr) ast.Expr {
	before := r.reads
	fn.Stmts = r.block(fn.Stmts, fn.ParList.Names...)
	captured := min(r.reads-before, len(r.declared))
	return at(fn, &ast.NumberExpr{Value: strconv.Itoa(closureBytes + captured*upvalueBytes)})
}

// table rewrites a constructor as {}(layout, fields...)(layout, fields...)...
func (r *rewriter) table(e *ast.TableExpr) ast.Expr {
	result, fields := variable(e, operatorPrefix+"{}"), e.Fields
	for {
		n := min(len(fields), fieldsPerCall)
		var layout []byte
		var args []ast.Expr
		for i, f := range fields[:n] {
			switch {
			case f.Key != nil:
				layout, args = append(layout, keyedField), append(args, r.expr(f.Key))
			case i == len(fields)-1:
				layout = append(layout, lastFields)
			default:
				layout = append(layout, listField)
			}
			args = append(args, r.expr(f.Value))
		}
		if fields = fields[n:]; len(fields) > 0 {
			layout = append(layout, moreFields)
		}
		result = call(result, slices.Insert(args, 0, text(e, string(layout)))...)
		if len(fields) == 0 {
			return result
		}
	}
}
