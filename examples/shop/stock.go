package main

import (
	"context"
	"sync"

	"github.com/seawall/seawall/examples/shop/contract"
	"github.com/seawall/seawall/status"
)

// stock implements contract.Stock. A real one would keep this in a database.
type stock struct {
	mu   sync.Mutex
	left map[string]int // by product
	held map[string]int // by order
}

func newStock() *stock {
	return &stock{left: map[string]int{"tea": 200, "mug": 3, "kettle": 12}, held: map[string]int{}}
}

func (s *stock) Level(_ context.Context, sku string) (contract.Level, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return contract.Level{Left: s.left[sku]}, nil
}

func (s *stock) Reserve(_ context.Context, sku, order string, quantity int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, seen := s.held[order]; seen {
		return nil
	}
	if quantity > s.left[sku] {
		return status.WithDetail(contract.ErrOutOfStock, contract.Level{Left: s.left[sku]})
	}
	s.left[sku] -= quantity
	s.held[order] = quantity
	return nil
}

func (s *stock) Release(_ context.Context, sku, order string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.left[sku] += s.held[order]
	s.held[order] = 0 // kept, so that a Reserve that arrives late takes nothing
	return nil
}
