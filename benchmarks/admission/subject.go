package main

import (
	"context"
	"strconv"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/ratelimiter"

	"github.com/seawall/seawall/benchmarks/internal/contract"
	"github.com/seawall/seawall/guard"
)

// A subject admits calls, with limits so high that a refusal is an error of the benchmark.
type subject struct {
	title string
	share float64 // the target, as a share of failsafe-go's time
	start starter
}

// A starter returns a call, which is told its place in the batch.
type starter func() (call func(i int) error, stop func(), err error)

func subjects() []subject {
	return []subject{
		{title: "failsafe-go: rate, concurrency, breaker", start: startFailsafe},
		{title: "Seawall: rate, concurrency, breaker", share: 0.1,
			start: guarded(1, contract.Roomy+`, policy: "breaker-errors=50% breaker-volume=20 breaker-window=10s"`)},
		{title: "Seawall: a hot-value rule, 1 value", share: 0.2, start: guarded(1, hotRule)},
		{title: "Seawall: a hot-value rule, 1,024 values", share: 0.2, start: guarded(batch, hotRule)},
	}
}

const hotRule = `rate: 1000000000/s, per: "value:user"`

func startFailsafe() (func(int) error, func(), error) {
	executor := failsafe.With(
		ratelimiter.NewBursty[struct{}](1_000_000_000, time.Second),
		bulkhead.New[struct{}](100_000),
		circuitbreaker.NewBuilder[struct{}]().WithFailureRateThreshold(0.5, 20, 10*time.Second).Build(),
	)
	return func(int) error { return executor.Run(func() error { return nil }) }, func() {}, nil
}

func guarded(users int, rule string) starter {
	return func() (func(int) error, func(), error) {
		g, err := contract.NewGuard("resource: work, " + rule)
		contexts := make([]context.Context, batch)
		for i := range contexts {
			contexts[i] = guard.WithValue(context.Background(), "user", strconv.Itoa(i%users))
		}
		return func(i int) error {
			return g.Do(contexts[i], "work", func(context.Context) error { return nil })
		}, func() { _ = g.Close() }, err
	}
}
