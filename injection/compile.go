package injection

import (
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

const byteOrderMark = "\xef\xbb\xbf"

// compileChunk turns source into code that any number of machines can share.
func compileChunk(name, source string, visible globals) (proto *lua.FunctionProto, err error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("%s is %d bytes long; the limit is %d", name, len(source), maxSource)
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case error:
			proto, err = nil, fmt.Errorf("%s:%w", name, r)
		default:
			proto, err = nil, fmt.Errorf("%s:%v", name, r)
		}
	}()
	chunk, err := parse.Parse(strings.NewReader(strings.TrimPrefix(source, byteOrderMark)), name)
	if err == nil {
		r := rewriter{globals: visible, locals: map[string]int{}}
		proto, err = lua.Compile(r.block(chunk), name)
	}
	if err != nil {
		return nil, errors.New("syntax error: " + clip(strings.Join(strings.Fields(err.Error()), " ")))
	}
	dropArgTables(proto)
	return proto, nil
}

// dropArgTables stops the VM from building Lua 5.0's `arg`, one of its own tables, at each call of
// a function with `...`.
func dropArgTables(proto *lua.FunctionProto) {
	proto.IsVarArg &^= lua.VarArgNeedsArg
	for _, inner := range proto.FunctionPrototypes {
		dropArgTables(inner)
	}
}

// clip shortens a message that a script may have chosen.
func clip(message string) string {
	if len(message) <= maxErrorLen {
		return message
	}
	return strings.ToValidUTF8(message[:maxErrorLen], "") + "..."
}
