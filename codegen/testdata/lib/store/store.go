package store

import "context"

type Page[T any] struct {
	Items []T
	Next  string
}

type ctx = context.Context

type Pinger interface {
	//rpc:method readonly timeout=250ms
	Ping(ctx) error
}

type Store[K comparable, V any] interface {
	Pinger

	//rpc:method readonly
	//rpc:method failover=1
	Load(ctx context.Context, key K) (V, error)
	//rpc:method idempotent
	Save(ctx context.Context, key K, value V) error
	List(ctx context.Context, keys ...K) (Page[V], error)
}
