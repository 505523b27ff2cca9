package rpc

import (
	"context"
	"reflect"
)

// The names in this file are for the code that `seawall gen` writes.

// Void is the result of a method that returns only an error.
type Void struct{}

// Stub is the consumer's end of one method: a [*Unary] or a [*Stream].
type Stub interface {
	fit(*method, []Extension) error
	attach(*caller)
}

// Stubs holds a contract's stubs by method name.
type Stubs map[string]Stub

// BindStubs makes the stubs call the service's providers.
func BindStubs(client *Client, c Contract, stubs Stubs, opts ...Option) error {
	contract, err := interfaceContract(c, client.config.Extensions)
	if err != nil {
		return err
	}
	for _, m := range contract.methods {
		if stubs[m.name] == nil {
			return staleError(m.full)
		}
		if err := stubs[m.name].fit(m, client.config.Extensions); err != nil {
			return err
		}
	}
	callers, err := client.bind(contract, opts)
	for _, k := range callers {
		stubs[k.name].attach(k)
	}
	return err
}

// Unary calls a method that does not stream. A is a struct of its arguments.
type Unary[A, R any] struct{ caller *caller }

func (*Unary[A, R]) fit(m *method, extensions []Extension) error {
	return m.adopt(reflect.TypeFor[A](), reflect.TypeFor[R](), extensions)
}

func (u *Unary[A, R]) attach(k *caller) { u.caller = k }

// Call makes the call.
func (u *Unary[A, R]) Call(ctx context.Context, args A) (result R, err error) {
	f := u.caller.acquire()
	*f.argsPtr.(*A) = args
	if err = u.caller.call(ctx, f); err == nil && f.resultPtr != nil {
		result = *f.resultPtr.(*R)
	}
	u.caller.release(f)
	return result, err
}

// Stream calls a method that streams. F is the method's func type.
type Stream[F any] struct{ Call F }

func (*Stream[F]) fit(m *method, _ []Extension) error {
	if reflect.TypeFor[F]() != m.fn {
		return staleError(m.full)
	}
	return nil
}

func (s *Stream[F]) attach(k *caller) { reflect.ValueOf(&s.Call).Elem().Set(k.makeFunc()) }

// Handler is the provider's end of a method that does not stream.
type Handler struct {
	args, result reflect.Type
	run          runFunc
}

// Handlers holds a contract's handlers by method name.
type Handlers map[string]Handler

// Handle makes a Handler. The pointer that f gets is valid until it returns.
func Handle[A, R any](f func(context.Context, *A) (R, error)) Handler {
	return Handler{reflect.TypeFor[A](), reflect.TypeFor[R](), func(ctx context.Context, frame *serveFrame) error {
		result, err := f(ctx, frame.argsPtr.(*A))
		if frame.resultPtr != nil {
			*frame.resultPtr.(*R) = result
		}
		return err
	}}
}

// RegisterHandlers serves a contract. Methods that have no handler are taken from impl.
func RegisterHandlers[T any](srv *Server, c Contract, impl T, handlers Handlers, opts ...Option) error {
	contract, err := interfaceContract(c, srv.config.Extensions)
	if err != nil {
		return err
	}
	return srv.register(contract, reflect.ValueOf(impl), handlers, opts)
}
