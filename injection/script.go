// Package injection owns what to answer when a call cannot: fallback scripts, run in a Lua sandbox.
package injection

import (
	"context"
	"errors"
	"iter"

	"github.com/seawall/seawall/internal/codec"
)

const byteOrderMark = "\xef\xbb\xbf"

// Func is a Go function that scripts can call.
type Func func(ctx context.Context, args ...any) (any, error)

// Namespace is a module for scripts.
type Namespace struct {
	Source string
	Funcs  map[string]Func
}

// Signature describes the method that a script answers for.
type Signature struct {
	Method       string
	Args, Result *codec.Schema
}

// Call is the failed call that a script answers.
type Call struct {
	Args     []byte
	Err      error
	Metadata iter.Seq2[string, string]
	Local    func(context.Context) ([]byte, error)
}

// Script is a compiled script.
type Script struct{ answer []byte }

// Check reports a script that cannot be compiled.
func Check(script string) error {
	if local, _ := Local(script, nil); local || script == "return nil" {
		return nil
	}
	return errors.New("the only script supported is `return nil`")
}

// Compile prepares a script for one method.
func Compile(script string, sig Signature, _ map[string]Namespace) (*Script, error) {
	if sig.Result == nil {
		return &Script{}, Check(script)
	}
	return &Script{sig.Result.Zero()}, Check(script)
}

// Run returns the encoded result.
func (s *Script) Run(context.Context, Call) ([]byte, error) { return s.answer, nil }
