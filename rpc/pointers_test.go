package rpc_test

import (
	"context"
	"runtime"
	"testing"

	"github.com/seawall/seawall/rpc/internal/shop"
	"github.com/seawall/seawall/rpc/rpctest"
)

type renamer = contractOf[func(context.Context, *shop.User) (*string, error)]

type suffixer struct{ _, suffix string }

func (s suffixer) Do(_ context.Context, user *shop.User) (*string, error) {
	if runtime.GC(); user == nil {
		return new("unseen"), shop.ErrNoUser
	}
	return new(user.Name + s.suffix), nil
}

type embedded struct {
	_ int
	*suffixer
}

func TestAMethodThatPassesPointersWorksOnEveryKindOfImplementation(t *testing.T) {
	impl := suffixer{suffix: "!"}
	for _, impl := range []any{impl, &impl, embedded{suffixer: &impl}, renamer{Do: impl.Do}} {
		inWorld(t, func(w *world) {
			rpctest.Serve[renamer](w.Network, 1, impl)
			stub := rpctest.Bind[renamer](w.Network)
			equal(w, "reply", *must(stub.Do(w.ctx, &shop.User{Name: "ada"})), "ada!")
			reply, err := stub.Do(w.ctx, nil)
			is(w, err, shop.ErrNoUser)
			equal(w, "reply with an error", reply, nil)
		})
	}
}
