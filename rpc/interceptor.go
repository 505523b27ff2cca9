package rpc

import (
	"context"
	"reflect"

	"github.com/seawall/seawall/invoker"
	"github.com/seawall/seawall/status"
)

// Interceptor wraps a call. It calls next to go on, perhaps with another context, and must not do
// so after it has returned. Around a stream, next lasts as long as the stream.
type Interceptor func(ctx context.Context, call Call, next func(context.Context) error) error

// Call is what an [Interceptor] is told. It is valid until the interceptor returns.
type Call struct {
	Method string // in full: "shop.Users/Get"
	Addr   string // the provider, for an attempt interceptor

	args, result reflect.Value
}

// Arg returns the n-th argument, counting from 1, or nil if there is none. An attempt interceptor
// sees none.
func (c Call) Arg(n int) any {
	if c.args.Kind() != reflect.Struct || n < 1 || n > c.args.NumField() {
		return nil
	}
	return c.args.Field(n - 1).Interface()
}

// Result returns the result of a call that is no stream, once next has returned nil.
func (c Call) Result() any {
	if !c.result.IsValid() {
		return nil
	}
	return c.result.Interface()
}

func (f *frame) describe() Call { return Call{Method: f.method.full, args: f.args, result: f.result} }

// intercept runs last inside the chain, whose first member is outermost.
func intercept(ctx context.Context, chain []Interceptor, call Call, last func(context.Context) error) error {
	if len(chain) == 1 {
		return chain[0](ctx, call, last)
	}
	return chain[0](ctx, call, func(ctx context.Context) error { return intercept(ctx, chain[1:], call, last) })
}

// aroundAttempt recovers, since a hedge or a shared execution has no caller's goroutine to panic on.
func (c *Client) aroundAttempt(ctx context.Context, a *invoker.Attempt) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			logPanic(c.config.Logger, "an attempt interceptor", a.Method(), cause)
			err = status.Errorf(status.Internal, "an attempt interceptor panicked: %v", cause)
		}
	}()
	return intercept(ctx, c.config.AttemptInterceptors, Call{Method: a.Method(), Addr: a.Addr()}, func(inner context.Context) error {
		metadata, fault := c.metadata(inner, outgoingOf(inner).metadata)
		if fault != nil {
			return fault
		}
		return a.Send(ctx, metadata) // the call's context, which a stream outlives the interceptor with
	})
}
