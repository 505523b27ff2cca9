package main

import (
	"context"
	"sync/atomic"

	"github.com/seawall/seawall/examples/shop/contract"
)

const cardLimit = 200_00 // cents

// payments implements contract.Payments. Each call takes the money again.
type payments struct{ taken atomic.Int64 }

func (p *payments) Charge(_ context.Context, _ string, cents int64) error {
	if cents > cardLimit {
		return contract.ErrDeclined
	}
	p.taken.Add(cents)
	return nil
}
