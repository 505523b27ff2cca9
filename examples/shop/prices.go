package main

import (
	"context"
	"fmt"

	"github.com/seawall/seawall/examples/shop/contract"
)

// prices implements contract.Prices.
type prices []contract.Product

func newPrices() prices {
	return prices{
		{SKU: "tea", Name: "Green tea", Cents: 450},
		{SKU: "mug", Name: "Stoneware mug", Cents: 1200},
		{SKU: "kettle", Name: "Copper kettle", Cents: 8900},
	}
}

func (p prices) List(context.Context) ([]contract.Product, error) { return p, nil }

func (p prices) Quote(_ context.Context, sku string) (int64, error) {
	for _, product := range p {
		if product.SKU == sku {
			return product.Cents, nil
		}
	}
	return 0, fmt.Errorf("%w: %q", contract.ErrNoProduct, sku)
}
