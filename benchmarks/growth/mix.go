package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/seawall/seawall/benchmarks/internal/contract"
	"github.com/seawall/seawall/rpc"
)

// mix makes the soak's calls, which between them use every part that keeps state.
type mix struct{ plain, cached, degraded contract.Echo }

func bindMix(config rpc.ClientConfig) (m mix, err error) {
	// A client binds a service once, so each policy has its own.
	for policy, echo := range map[string]*contract.Echo{"": &m.plain, "cache=1s stale=10s": &m.cached, luaFallback.policy(): &m.degraded} {
		client, err := rpc.NewClient(config)
		if err != nil {
			return m, err
		}
		if *echo, err = contract.NewEchoClient(client, rpc.WithPolicy("Say", policy)); err != nil {
			return m, err
		}
	}
	return m, nil
}

func (m mix) call(n int) error {
	ctx := context.Background()
	switch n % 20 {
	case 0:
		return say(ctx, m.plain, message(n, rand.IntN(256<<10)))
	case 1:
		order := &contract.Order{ID: int64(n), Lines: make([]contract.Item, 200)}
		reply, err := m.plain.Nest(ctx, order)
		if err == nil && (reply.ID != order.ID || len(reply.Lines) != len(order.Lines)) {
			return errWrongReply
		}
		return err
	case 2:
		return m.leaveStream(ctx, message(n, 1<<10))
	case 3:
		// The caller gives up at about the time that the reply comes.
		ctx, cancel := context.WithCancel(ctx)
		defer time.AfterFunc(rand.N(200*time.Microsecond), cancel).Stop()
		defer cancel()
		if err := say(ctx, m.plain, message(n, 64)); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	case 4:
		return say(ctx, m.degraded, message(n, 64))
	case 5, 6, 7:
		return say(ctx, m.cached, message(rand.IntN(500), 64))
	}
	ctx, cancel := context.WithTimeout(rpc.WithMetadata(ctx, "user", strconv.Itoa(n)), 5*time.Second)
	defer cancel()
	return say(ctx, m.plain, message(n, 64))
}

func (m mix) leaveStream(ctx context.Context, request *contract.Message) error {
	left := 20
	for item, err := range m.plain.Feed(ctx, request) {
		if err == nil && *item != *request {
			err = errWrongReply
		}
		if left--; err != nil || left == 0 {
			return err
		}
	}
	return fmt.Errorf("%w: the stream ended %d items early", errWrongReply, left)
}
