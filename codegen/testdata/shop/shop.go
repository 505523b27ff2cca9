// Package shop has contracts as people usually write them.
package shop

import (
	"context"
	"iter"

	"github.com/seawall/seawall/codegen/testdata/lib/store"
)

type User struct {
	ID   int64
	Name string
}

// Users looks people up.
//
//rpc:service name=shop.Users
//rpc:service timeout=30s
type Users interface {
	// Get returns one user.
	//
	//rpc:method readonly
	//rpc:method injection='-- "nobody" is `up` */ %s {{.}} \n
	//rpc:method return {ID=args[1], Name="guest"}'
	Get(ctx context.Context, id int64) (*User, error)
	Rename(ctx context.Context, id int64, to string) error
	Join(ctx context.Context, sep string, names ...string) (string, error)
}

//rpc:service name=shop.Feed timeout=30s
type Feed interface {
	Watch(ctx context.Context, ids ...int64) iter.Seq2[User, error]
	Import(ctx context.Context, from string, users iter.Seq2[User, error]) (int, error)
	Upper(ctx context.Context, words iter.Seq2[string, error]) iter.Seq2[string, error]
}

//rpc:service name=shop.Archive
type Archive interface {
	store.Store[int64, User]

	//rpc:method idempotent failover=2
	Save(ctx context.Context, id int64, user User) error
}
