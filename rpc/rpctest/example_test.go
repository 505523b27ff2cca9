package rpctest_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/rpctest"
)

type Prices struct {
	_     rpc.Service                                        `rpc:"name=shop.Prices"`
	Price func(ctx context.Context, sku string) (int, error) `rpc:"readonly injection='return -1'"`
}

type prices struct{}

func (prices) Price(context.Context, string) (int, error) { return 499, nil }

func TestFallback(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := rpctest.New(t)
		providers := rpctest.Serve[Prices](network, 1, prices{})
		stub := rpctest.Bind[Prices](network)

		providers[0].Freeze()
		if price, err := stub.Price(t.Context(), "tea"); price != -1 || err != nil {
			t.Errorf("while frozen: got %d, %v", price, err)
		}
		providers[0].Heal()
		if price, err := stub.Price(t.Context(), "tea"); price != 499 || err != nil {
			t.Errorf("once healed: got %d, %v", price, err)
		}
	})
}

// The network needs a test, so this example is compiled but not run.
func Example() {
	_ = func(t *testing.T) {
		network := rpctest.New(t)
		providers := rpctest.Serve[Prices](network, 3, prices{})
		stub := rpctest.Bind[Prices](network)

		providers[0].Kill()
		if _, err := stub.Price(t.Context(), "tea"); err != nil {
			t.Error(err)
		}
	}
}
