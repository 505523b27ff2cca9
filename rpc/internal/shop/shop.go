// Package shop is one contract in both forms, for the tests of package rpc.
package shop

import (
	"context"
	"iter"
	"time"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/status"
)

//go:generate go tool seawall gen

// ErrNoUser is a declared error.
var ErrNoUser = status.Define("shop.NoUser", status.NotFound, "no such user")

// User is a result.
type User struct {
	ID     int64
	Name   string `json:"name"`
	Joined time.Time
}

// Users is the generated form.
//
//rpc:service name=shop.Users
type Users interface {
	//rpc:method readonly
	Get(ctx context.Context, id int64) (*User, error)
	Rename(ctx context.Context, id int64, to string) error
	Sum(ctx context.Context, terms ...int) (int, error)
	//rpc:method idempotent
	Echo(ctx context.Context, data []byte) ([]byte, error)
	//rpc:method readonly
	Count(ctx context.Context, to int) iter.Seq2[int, error]
	Store(ctx context.Context, name string, parts iter.Seq2[[]byte, error]) (int, error)
	Chat(ctx context.Context, lines iter.Seq2[string, error]) iter.Seq2[string, error]
}

// Tagged is the struct form.
type Tagged struct {
	_      rpc.Service                                        `rpc:"name=shop.Users"`
	Get    func(ctx context.Context, id int64) (*User, error) `rpc:"readonly"`
	Rename func(ctx context.Context, id int64, to string) error
	Sum    func(ctx context.Context, terms ...int) (int, error)
	Echo   func(ctx context.Context, data []byte) ([]byte, error)  `rpc:"idempotent"`
	Count  func(ctx context.Context, to int) iter.Seq2[int, error] `rpc:"readonly"`
	Store  func(ctx context.Context, name string, parts iter.Seq2[[]byte, error]) (int, error)
	Chat   func(ctx context.Context, lines iter.Seq2[string, error]) iter.Seq2[string, error]
}
