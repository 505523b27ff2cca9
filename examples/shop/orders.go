package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"

	"github.com/seawall/seawall/examples/shop/contract"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/status"
)

// orders implements contract.Orders. It is a provider and a consumer at once.
type orders struct {
	prices   *contract.Prices
	stock    *contract.Stock
	payments *contract.Payments
}

func newOrders(client *rpc.Client) (*orders, error) {
	prices, err1 := rpc.Bind[contract.Prices](client)
	stock, err2 := rpc.Bind[contract.Stock](client)
	payments, err3 := rpc.Bind[contract.Payments](client)
	return &orders{prices, stock, payments}, errors.Join(err1, err2, err3)
}

func (o *orders) Place(ctx context.Context, sku string, quantity int) (contract.Order, error) {
	if quantity < 1 {
		return contract.Order{}, contract.ErrQuantity
	}
	cents, err := o.prices.Quote(ctx, sku)
	if err != nil {
		return contract.Order{}, notPlaced(err)
	}
	order := contract.Order{ID: rand.Text()[:10], Cents: cents * int64(quantity)}
	if err := o.stock.Reserve(ctx, sku, order.ID, quantity); err != nil {
		return contract.Order{}, o.undo(ctx, sku, order.ID, err)
	}

	switch err := o.payments.Charge(ctx, order.ID, order.Cents); {
	case err == nil:
		order.Paid = true
	case status.NotRun(err) || errors.Is(err, contract.ErrDeclined):
		return contract.Order{}, o.undo(ctx, sku, order.ID, err)
	default:
		// The money may have been taken, so the goods stay reserved and nobody charges again.
		slog.Warn("a payment needs checking", "order", order.ID, "err", err)
	}
	return order, nil
}

// undo puts an order's goods back, even if the customer has left.
func (o *orders) undo(ctx context.Context, sku, order string, cause error) error {
	if err := o.stock.Release(context.WithoutCancel(ctx), sku, order); err != nil {
		slog.Warn("goods may still be reserved", "order", order, "err", err)
	}
	return notPlaced(cause)
}

// notPlaced passes an answer on as it is. Of a failure, the caller could not otherwise tell
// that no money was taken.
func notPlaced(err error) error {
	if status.CodeOf(err).IsAnswer() {
		return err
	}
	return fmt.Errorf("%w: %w", contract.ErrNotPlaced, err)
}
