package rpc_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/internal/shop"
	"github.com/seawall/seawall/status"
)

func TestValuesCross(t *testing.T) {
	inEachForm(t, func(w *world) {
		users := w.users(1, "*", "")
		equal(w, "Get", *must(users.Get(w.ctx, 1<<62+1)), shop.User{ID: 1<<62 + 1, Name: "ada"})
		equal(w, "Sum", must(users.Sum(w.ctx, 1, 2, 3)), 6)
		equal(w, "empty Sum", must(users.Sum(w.ctx)), 0)
		is(w, users.Rename(w.ctx, 1, "x"), nil)
		for _, size := range []int{0, 1, 128<<10 - 6, 128<<10 - 5, 128 << 10, 1<<20 + 1} {
			data := bytes.Repeat([]byte{byte(size), 1, 2}, size)[:size]
			equal(w, fmt.Sprint("echo of ", size), bytes.Equal(must(users.Echo(w.ctx, data)), data), true)
		}
	})
}

func TestEachCallerGetsItsOwnReply(t *testing.T) {
	inEachForm(t, func(w *world) {
		users := w.users(2, "*", "")
		together(200, func(i int) { equal(w, "ID", must(users.Get(w.ctx, int64(i))).ID, int64(i)) })
	})
}

type shortfall struct{ Missing int }

func TestErrorsKeepIdentityCodeAndDetail(t *testing.T) {
	inEachForm(t, func(w *world) {
		w.impl.Rename = func(context.Context, int64, string) error {
			return status.WithDetail(status.Errorf(status.FailedPrecondition, "too poor"), shortfall{7})
		}
		users := w.users(1, "*", "")
		_, err := users.Get(w.ctx, -1)
		is(w, err, shop.ErrNoUser)
		fails(w, err, status.NotFound, false)
		equal(w, "message", err.Error(), "user -1: no such user")

		err = users.Rename(w.ctx, 1, "x")
		fails(w, err, status.FailedPrecondition, false)
		detail, _ := status.Detail[shortfall](err)
		equal(w, "detail", detail, shortfall{7})
		_, ok := status.Detail[shop.User](err)
		equal(w, "found a detail of another type", ok, false)
	})
}

func TestSentinelsDescribeOneHop(t *testing.T) {
	inEachForm(t, func(w *world) {
		var returned error
		w.impl.Rename = func(context.Context, int64, string) error { return fmt.Errorf("downstream: %w", returned) }
		users := w.users(2, "*", "")
		for _, returned = range []error{status.ErrBreakerOpen, status.ErrLimited, status.ErrNoProvider, status.ErrDenied, context.DeadlineExceeded} {
			before := w.calls()
			err := users.Rename(w.ctx, 1, "x")
			fails(w, err, status.CodeOf(returned), false)
			equal(w, "matches "+returned.Error(), errors.Is(err, returned), false)
			equal(w, "runs", w.calls()-before, 1)
		}
	})
}

func TestAHandlerThatDiesFailsOneCall(t *testing.T) {
	inEachForm(t, func(w *world) {
		var log bytes.Buffer
		w.server.Logger = slog.New(slog.NewTextHandler(&log, nil))
		w.impl.Rename = func(_ context.Context, _ int64, how string) error {
			switch how {
			case "exit":
				runtime.Goexit()
			case "nil":
				return (*status.Error)(nil)
			case "wrapped nil":
				return fmt.Errorf("reading: %w", (*fs.PathError)(nil))
			}
			panic("a secret")
		}
		users := w.users(1, "*", "")
		for _, how := range []string{"panic", "exit", "nil", "wrapped nil"} {
			err := users.Rename(w.ctx, 1, how)
			fails(w, err, status.Internal, false)
			equal(w, "the error leaks the panic", strings.Contains(err.Error(), "secret"), false)
			must(users.Get(w.ctx, 1))
		}
		equal(w, "the log has the stack", strings.Contains(log.String(), "call_test.go"), true)
	})
}

func TestDeadlineAndCancellationReachTheHandler(t *testing.T) {
	inEachForm(t, func(w *world) {
		ended := make(chan error, 1)
		w.impl.Rename = func(ctx context.Context, wantLeft int64, _ string) error {
			deadline, _ := ctx.Deadline()
			equal(w, "time left", time.Until(deadline), time.Duration(wantLeft))
			child, cancel := context.WithCancel(ctx)
			defer cancel()
			<-child.Done()
			ended <- child.Err()
			return ctx.Err()
		}
		users := w.users(1, "*", "")
		is(w, users.Rename(w.ctx, int64(time.Second), ""), context.DeadlineExceeded)
		is(w, <-ended, context.DeadlineExceeded)
		fails(w, users.Rename(w.within(time.Millisecond), int64(time.Millisecond), ""), status.DeadlineExceeded, false)
		is(w, <-ended, context.DeadlineExceeded)

		ctx, cancel := context.WithCancel(w.ctx)
		time.AfterFunc(time.Millisecond, cancel)
		took := timed(func() {
			is(w, users.Rename(ctx, int64(time.Second), ""), context.Canceled)
			is(w, <-ended, context.Canceled)
		})
		equal(w, "time to cancel", took, time.Millisecond)
	})
}

func TestAHandlersContextEndsWhenItReturns(t *testing.T) {
	inEachForm(t, func(w *world) {
		var kept context.Context
		w.impl.Rename = func(ctx context.Context, _ int64, _ string) error { kept = ctx; return ctx.Err() }
		is(w, w.users(1, "*", "").Rename(w.ctx, 1, ""), nil)
		time.Sleep(time.Minute)
		<-kept.Done()
		is(w, kept.Err(), context.Canceled)
	})
}

func TestMetadataTravelsOneHopUnlessForwarded(t *testing.T) {
	inEachForm(t, func(w *world) {
		var inner shop.Users
		w.impl.Echo = func(ctx context.Context, _ []byte) ([]byte, error) {
			return []byte(rpc.Metadata(ctx, "USER") + ">" + must(inner.Get(ctx, 1)).Name), nil
		}
		outer := w.users(1, "*", "")
		ctx := rpc.WithMetadata(rpc.WithMetadata(w.ctx, "user", "41"), "User", "42")
		inner = w.bind()
		equal(w, "without Forward", string(must(outer.Echo(ctx, nil))), "42>ada")
		w.consumer.Forward = []string{"User"}
		inner = w.bind()
		equal(w, "with Forward", string(must(outer.Echo(ctx, nil))), "42>ada42")

		_, err := outer.Get(rpc.WithMetadata(ctx, "big", strings.Repeat("x", 33<<10)), 1)
		fails(w, err, status.ResourceExhausted, true)
		says(w, err, "metadata is too large")
	})
}

func TestInterceptorsRunInOrder(t *testing.T) {
	inEachForm(t, func(w *world) {
		var trace []string
		note := func(name string) rpc.Interceptor {
			return func(ctx context.Context, call rpc.Call, next func(context.Context) error) error {
				trace = append(trace, fmt.Sprint(name, " ", call.Method, " ", call.Arg(1), " ", call.Addr))
				return next(rpc.WithMetadata(ctx, "user", name))
			}
		}
		w.consumer.Interceptors = []rpc.Interceptor{note("outer"), note("inner")}
		w.consumer.AttemptInterceptors = []rpc.Interceptor{note("attempt")}
		w.server.Interceptors = []rpc.Interceptor{note("server")}
		equal(w, "name", must(w.users(1, "*", "").Get(w.ctx, 7)).Name, "adaattempt")
		want := []string{"outer shop.Users/Get 7 ", "inner shop.Users/Get 7 ", "attempt shop.Users/Get <nil> provider1:7000", "server shop.Users/Get 7 "}
		if !slices.Equal(trace, want) {
			w.Errorf("trace = %q, want %q", trace, want)
		}
	})
}

func TestAnOversizedMessageFailsOnlyItsCall(t *testing.T) {
	for _, limit := range []int{1 << 10, 200 << 10} { // in one frame, and in chunks
		for _, onServer := range []bool{true, false} {
			inEachForm(t, func(w *world) {
				if w.consumer.MaxMessage = limit; onServer {
					w.server.MaxMessage, w.consumer.MaxMessage = limit, 0
				}
				w.impl.Echo = func(_ context.Context, data []byte) ([]byte, error) { return bytes.Repeat(data, 3), nil }
				users := w.users(2, "Echo", "injection='return nil'")
				_, err := users.Echo(w.ctx, make([]byte, 2*limit))
				fails(w, err, status.ResourceExhausted, true)
				says(w, err, "shop.Users/Echo", "request is too large")
				_, err = users.Echo(w.ctx, make([]byte, limit/2))
				fails(w, err, status.ResourceExhausted, false)
				says(w, err, "reply is too large")
				equal(w, "runs", w.calls(), 1)
				equal(w, "a small echo", len(must(users.Echo(w.ctx, []byte{1}))), 3)
			})
		}
	}
}

func TestMismatchedContractsFailClearly(t *testing.T) {
	type drifted struct {
		_      rpc.Service `rpc:"name=shop.Users"`
		Get    func(context.Context, int64) (struct{ ID int8 }, error)
		Rename func(context.Context, int64) error
		Count  func(context.Context, int) (int, error)
		Gone   func(context.Context) error
	}
	inEachForm(t, func(w *world) {
		w.serve(2)
		users := must(rpc.Bind[drifted](w.Client(rpc.ClientConfig{}), rpc.WithPolicy("Get", "cache=1m")))
		equal(w, "fewer fields", must(users.Get(w.ctx, 5)).ID, 5)
		for range 2 {
			says(w, errOf(users.Get(w.ctx, 300)), "reply does not decode", "300")
		}
		equal(w, "runs, as a bad reply is neither retried nor cached", w.calls(), 3)
		fails(w, users.Rename(w.ctx, 1), status.InvalidArgument, true)
		says(w, errOf(users.Count(w.ctx, 1)), "streams differently")
		err := users.Gone(w.ctx)
		is(w, err, status.ErrNoProvider)
		says(w, err, "shop.Users/Gone", "lacks the method")
	})
}

func TestClosingTheClientEndsItsCalls(t *testing.T) {
	inEachForm(t, func(w *world) {
		users := w.users(1, "*", "timeout=1h")
		w.slowAll(time.Minute)
		ended := make(chan error)
		go func() { ended <- errOf(users.Get(w.ctx, 1)) }()
		synctest.Wait()
		is(w, w.client.Close(), nil)
		equal(w, "wait", timed(func() { fails(w, <-ended, status.Unavailable, false) }), 0)
		says(w, errOf(users.Get(w.ctx, 1)), "the client is closed")
	})
}
