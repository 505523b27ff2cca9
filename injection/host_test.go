package injection_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seawall/seawall/injection"
	"github.com/seawall/seawall/status"
)

func withLocal(ctx context.Context, script string, local func(context.Context) ([]byte, error)) (user, error) {
	sig, call := method[user](0)
	call.Local = local
	return answer[user](ctx, must(injection.Compile(script, sig, nil)), call)
}

func withFunc(fn injection.Func) namespaces {
	return namespaces{"ns": {Funcs: map[string]injection.Func{"f": fn}}}
}

func TestCallLocalRunsOnce(t *testing.T) {
	runs := 0
	got, err := withLocal(t.Context(), "call_local() local u = call_local() u.Name = 'x' return u", func(context.Context) ([]byte, error) {
		runs++
		return encode(user{ID: 1<<62 + 1}), nil
	})
	if got != (user{ID: 1<<62 + 1, Name: "x"}) || runs != 1 {
		t.Error(got, err, runs)
	}
	_, err = withLocal(t.Context(), "return call_local()", nil)
	expectError(t, "no local", err, "rpc.WithLocal")
}

func TestAnswersKeepTheirIdentity(t *testing.T) {
	noUser := status.Define("shop.NoUser", status.NotFound, "no such user")
	local := func(context.Context) ([]byte, error) { return nil, fmt.Errorf("looking: %w", noUser) }
	for _, script := range []string{"return call_local()", "local _, e = pcall(call_local) error(e)", "assert(pcall(call_local))"} {
		if _, err := withLocal(t.Context(), script, local); !errors.Is(err, noUser) {
			t.Errorf("%s: %v", script, err)
		}
	}
	if got, err := withLocal(t.Context(), "local _, e = pcall(call_local) return {Name=e.code..e.name}", local); got.Name != "NotFoundshop.NoUser" {
		t.Error(got, err)
	}
	_, err := withLocal(t.Context(), "return call_local()", func(context.Context) ([]byte, error) { return nil, status.ErrLimited })
	if err == nil || status.NotRun(err) {
		t.Errorf("the local implementation's refusal passed for the call's: %v", err)
	}
}

func TestGoCodeIsBoundedByTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := eval[int]("for i = 1, 30 do ns.f() for j = 1, 5000 do end end return 1", 0,
			withFunc(func(context.Context, ...any) (any, error) {
				time.Sleep(time.Minute)
				return nil, nil
			}))
		if got != 1 {
			t.Error(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, err = withLocal(ctx, "pcall(call_local)", func(ctx context.Context) ([]byte, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		})
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
	})
}

func TestPanicsBecomeErrors(t *testing.T) {
	_, err := eval[int]("return ns.f()", 0, withFunc(func(context.Context, ...any) (any, error) { panic("boom") }))
	expectError(t, "a function", err, "ns.f panicked: boom")
	_, err = withLocal(t.Context(), "return call_local()", func(context.Context) ([]byte, error) { panic("boom") })
	expectError(t, "local", err, "call_local panicked: boom")
}

func TestFuncValues(t *testing.T) {
	var seen []any
	got, err := eval[string](`local u = ns.f(nil, true, 1, 1.5, 18446744073709551615, "s", {1}, {a=1}) return u.Name .. u.id`, 0,
		withFunc(func(_ context.Context, args ...any) (any, error) {
			seen = args
			return &user{ID: 2, Name: "n"}, nil
		}))
	want := []any{nil, true, int64(1), 1.5, uint64(1<<64 - 1), "s", []any{int64(1)}, map[any]any{"a": int64(1)}}
	if got != "n2" || !reflect.DeepEqual(seen, want) {
		t.Error(got, err, seen)
	}
	cycle := []any{nil}
	cycle[0] = cycle
	for want, result := range map[string]any{"contains itself": cycle, "chan": make(chan int), "memory limit": make([]byte, 1<<20)} {
		_, err := eval[any]("while true do ns.f() end", 0, withFunc(func(context.Context, ...any) (any, error) { return result, nil }))
		expectError(t, want, err, want)
	}
}

func TestBadNamespaces(t *testing.T) {
	sig, _ := method[int](0)
	for want, ns := range map[string]namespaces{
		"must return a table":   {"ns": {Source: "return 1"}},
		"syntax error":          {"ns": {Source: "return {"}},
		"only the libraries":    {"ns": {Source: "return {args}"}},
		"time limit":            {"ns": {Source: "while true do end"}},
		"already have a global": {"math": {}},
		"is nil":                withFunc(nil),
	} {
		_, err := injection.Compile("return 1", sig, ns)
		expectError(t, want, err, want)
	}
}
