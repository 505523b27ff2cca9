package invoker_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/status"
)

// Programs reach the invoker through package rpc: each call of a bound method is one Invoke.
func Example() {
	type Stock struct {
		_     rpc.Service                                        `rpc:"name=shop.Stock"`
		Level func(ctx context.Context, sku string) (int, error) `rpc:"readonly injection='return -1'"`
	}
	client, err := rpc.NewClient(rpc.ClientConfig{}) // no registry, so no provider
	if err != nil {
		panic(err)
	}
	defer client.Close()
	stock, err := rpc.Bind[Stock](client)
	if err != nil {
		panic(err)
	}

	ctx, info := rpc.Observe(context.Background())
	level, err := stock.Level(ctx, "tea")
	fmt.Println(level, err, errors.Is(info.Cause(), status.ErrNoProvider))
	// Output: -1 <nil> true
}
