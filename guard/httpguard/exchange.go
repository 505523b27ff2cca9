package httpguard

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/seawall/seawall/guard"
)

// exchange is an outgoing request in progress. It stands in for the response's body, to finish the
// entry when that ends.
type exchange struct {
	attributes attributes
	entry      guard.Entry

	ctx     context.Context // of the attempt that gave the response
	body    io.ReadCloser   // nil unless watched
	outcome error           // what the response's status says
	once    sync.Once
	unwatch func() bool
}

// watch takes over the response's body, if there is one to wait for.
func (x *exchange) watch(ctx context.Context, resp *http.Response, outcome error) {
	if resp.Body == nil || resp.Body == http.NoBody || x.attributes.request.Method == http.MethodHead {
		return
	}
	x.entry.Answered()
	x.ctx, x.body, x.outcome = ctx, resp.Body, outcome
	resp.Body = x
	if conn, ok := x.body.(io.Writer); ok && resp.StatusCode == http.StatusSwitchingProtocols {
		resp.Body = upgraded{x, conn} // which outlives its context
	} else if ctx.Done() != nil {
		// The request ends with its context, even if nobody closes the body.
		x.unwatch = context.AfterFunc(ctx, func() { x.finish(ctx.Err()) })
	}
}

type upgraded struct {
	io.ReadCloser
	io.Writer
}

func (x *exchange) Read(p []byte) (int, error) {
	n, err := x.body.Read(p)
	if errors.Is(err, io.EOF) {
		x.end(nil)
	} else if err != nil {
		x.end(transportFailure(x.ctx, err))
	}
	return n, err
}

// Close finishes first, so that a Read which it interrupts is not taken for a failure.
func (x *exchange) Close() error {
	x.end(nil)
	return x.body.Close()
}

func (x *exchange) end(err error) {
	if x.unwatch != nil {
		x.unwatch()
	}
	x.finish(err)
}

func (x *exchange) finish(err error) {
	x.once.Do(func() {
		if x.outcome != nil {
			err = x.outcome
		}
		x.entry.Finish(err)
	})
}
