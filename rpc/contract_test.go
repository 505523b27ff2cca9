package rpc_test

import (
	"context"
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"testing"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/internal/shop"
	"github.com/seawall/seawall/rpc/rpctest"
	"github.com/seawall/seawall/status"
)

type contractOf[F any] struct {
	_  rpc.Service `rpc:"name=t.S"`
	Do F
}

func bindError[T any](t *testing.T, opts ...rpc.Option) error {
	return errOf(rpc.Bind[T](rpctest.New(t).Client(rpc.ClientConfig{}), opts...))
}

func TestMistakesInAContractFailAtBind(t *testing.T) {
	type ctx = context.Context
	type simple = contractOf[func(ctx, int) (bool, error)]
	policy := func(text string) error { return bindError[simple](t, rpc.WithPolicy("Do", text)) }
	says(t, bindError[struct{ Do func(ctx) error }](t), "has no name", "rpc.Service")
	says(t, bindError[shop.Users](t), "seawall gen", "NewUsersClient")
	says(t, bindError[*shop.Tagged](t), "use a struct of funcs")
	says(t, bindError[contractOf[int]](t), ".Do is no method")
	says(t, bindError[contractOf[func(int) error]](t), "t.S/Do", "context.Context")
	says(t, bindError[contractOf[func(ctx) int]](t), "t.S/Do", "must return")
	says(t, bindError[contractOf[func(ctx, chan int) error]](t), "t.S/Do", "chan")
	says(t, bindError[contractOf[func(ctx, iter.Seq2[int, error], int) error]](t), "only the last argument")
	says(t, bindError[simple](t, rpc.WithPolicy("Doo", "timeout=1s")), `"Doo"`, "the methods are Do")
	says(t, policy("timout=1s"), "t.S/Do", `did you mean "timeout"`)
	says(t, policy("balance=hash:2"), "t.S/Do", "hash")
	says(t, policy("injection='return {'"), "t.S/Do")
	says(t, policy("injection='return true'"), "return (true)")
	says(t, policy("injection=local"), "rpc.WithLocal")
	says(t, policy("injection='return nil' namespaces=geo"), "rpc.WithNamespace")
	says(t, bindError[simple](t, rpc.WithLocal(viaFuncs{})), "none of the contract's methods")
	says(t, bindError[simple](t, rpc.WithLocal(nil)), "is nil")
	says(t, bindError[shop.Tagged](t, rpc.WithPolicy("Count", "cache=1s")), "shop.Users/Count", "stream")
	is(t, bindError[shop.Tagged](t, rpc.WithPolicy("*", "cache=1s")), nil)
}

func TestATagThatReflectWouldDropIsRefused(t *testing.T) {
	for _, tag := range []reflect.StructTag{
		"rpc:\"readonly\n timeout=1s\"", `rpc:"injection='return {Name="x"}'"`, `rpc: "readonly"`, `readonly`,
		`RPC:"readonly"`, `rpc:"readonly" rpc:"cache=1s"`, `rpc:'a'`,
	} {
		says(t, errOf(rpc.ReadTag(tag)), "its tag")
	}
	equal(t, "tag", must(rpc.ReadTag(`json:"-"  rpc:"a='\"b\"'"`)), `a='"b"'`)
}

type pointerImpl struct{}

func (*pointerImpl) Do(context.Context) error { return nil }

func TestMistakesInAnImplementationFailAtRegister(t *testing.T) {
	type simple = contractOf[func(context.Context) error]
	srv := must(rpc.NewServer(rpc.ServerConfig{}))
	defer func() { is(t, srv.Close(), nil) }()
	says(t, rpc.Register[simple](srv, nil), "is nil")
	says(t, rpc.Register[simple](srv, pointerImpl{}), "pass a pointer")
	says(t, rpc.Register[simple](srv, struct{}{}), "t.S/Do", "has no method Do")
	says(t, rpc.Register[contractOf[func(context.Context, int) error]](srv, &pointerImpl{}), "the contract says")
	says(t, rpc.Register[simple](srv, &pointerImpl{}, rpc.WithPolicy("Do", "hedge=auto")), "idempotent")
	says(t, rpc.Register[simple](srv, &pointerImpl{}, rpc.WithPolicy("Do", "injection='return ('")), "t.S/Do")
	says(t, rpc.Register[simple](srv, &pointerImpl{}, rpc.WithLocal(&pointerImpl{})), "is for consumers")
	is(t, rpc.Register[simple](srv, &pointerImpl{}), nil)
	says(t, rpc.Register[simple](srv, &pointerImpl{}), "already registered")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	is(t, srv.Serve(ctx), nil)
	says(t, rpc.Register[shop.Tagged](srv, workingUsers()), "before Serve")
	says(t, srv.Serve(ctx), "already called")
}

func TestStaleStubsFailAtBind(t *testing.T) {
	type doer interface {
		Do(context.Context, int) error
	}
	client := rpctest.New(t).Client(rpc.ClientConfig{})
	contract := rpc.Contract{Type: reflect.TypeFor[doer](), Service: "name=t.S"}
	says(t, rpc.BindStubs(client, contract, rpc.Stubs{}), "t.S/Do", "seawall gen")
	says(t, rpc.BindStubs(client, contract, rpc.Stubs{"Do": new(rpc.Unary[struct{ A string }, rpc.Void])}), "stale")
	is(t, rpc.BindStubs(client, contract, rpc.Stubs{"Do": new(rpc.Unary[struct{ A int }, rpc.Void])}), nil)
}

func TestADescribedServiceCanBeCalledWithJSON(t *testing.T) {
	inEachForm(t, func(w *world) {
		w.serve(1, rpc.WithPolicy("Get", "injection='return {Name=[[guest]]}'"))
		client := w.Client(rpc.ClientConfig{})
		methods := must(rpc.BindJSON(client, must(client.Describe(w.ctx, "shop.Users"))))
		call := func(name, args string, input ...json.RawMessage) (out string, err error) {
			for item, err := range methods[name].Call(w.ctx, json.RawMessage(args), items(input...)) {
				if err != nil {
					return out, err
				}
				out += string(item)
			}
			return out, nil
		}
		equal(w, "methods", len(methods), 7)
		equal(w, "Get", must(call("Get", "[9007199254740993]")), `{"ID":9007199254740993,"name":"ada","Joined":"0001-01-01T00:00:00Z"}`)
		equal(w, "Rename", must(call("Rename", `[1, "x"]`)), "null")
		equal(w, "Count", must(call("Count", "[3]")), "012")
		equal(w, "Chat", must(call("Chat", "[]", []byte(`"a"`), []byte(`"b"`))), `"A""B"`)
		fails(w, errOf(call("Get", `["x"]`)), status.InvalidArgument, true)
		w.failAll()
		equal(w, "the published fallback", slices.Contains([]byte(must(call("Get", "[1]"))), 'g'), true)
	})
}
