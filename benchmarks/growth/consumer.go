package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seawall/seawall/benchmarks/internal/child"
	"github.com/seawall/seawall/benchmarks/internal/closedloop"
	"github.com/seawall/seawall/benchmarks/internal/contract"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/status"
)

// Path is the way by which a call gets its answer.
type Path int

const (
	network Path = iota
	cacheHit
	luaFallback
	refusal
)

func (p Path) policy() string {
	return [...]string{
		network:     "",
		cacheHit:    "cache=1h",
		luaFallback: `breaker=open injection='return {Action=args[1].Action, Text=args[1].Text}'`,
		refusal:     "breaker=open",
	}[p]
}

var errWrongReply = errors.New("the reply differs from the request")

func say(ctx context.Context, echo contract.Echo, m *contract.Message) error {
	reply, err := echo.Say(ctx, m)
	if err == nil && *reply != *m {
		return errWrongReply
	}
	return err
}

func message(id, size int) *contract.Message {
	return &contract.Message{Action: fmt.Sprint("echo-", id), Text: strings.Repeat("x", size)}
}

// Load describes a consumer.
type Load struct {
	Addrs   []string
	Callers int
	Rules   int
	Path    Path
}

// Consumer is the worker that calls.
type Consumer struct {
	callers []closedloop.Caller
	idle    []*rpc.Client
}

func (l Load) bind() (*rpc.Client, contract.Echo, error) {
	g, err := guardWith(l.Rules)
	if err != nil {
		return nil, nil, err
	}
	client, err := rpc.NewClient(rpc.ClientConfig{Registry: registry.Static(l.Addrs...), Guard: g})
	if err != nil {
		return nil, nil, err
	}
	echo, err := contract.NewEchoClient(client, rpc.WithPolicy("Say", l.Path.policy()))
	return client, echo, err
}

// Start prepares callers that share one client.
func (c *Consumer) Start(l Load, _ *child.None) error {
	_, echo, err := l.bind()
	for i := range l.Callers {
		m := message(i, 64)
		c.callers = append(c.callers, closedloop.Repeat(func(int) error {
			err := say(context.Background(), echo, m)
			switch {
			case l.Path != refusal:
				return err
			case errors.Is(err, status.ErrBreakerOpen):
				return nil
			}
			return errors.Join(errors.New("the breaker did not refuse the call"), err)
		}))
	}
	return err
}

// Run calls for d.
func (c *Consumer) Run(d time.Duration, result *closedloop.Result) (err error) {
	*result, err = closedloop.Run(c.callers, d)
	return err
}

// Idle gives each caller a client of its own, which makes one call and then stays connected.
func (c *Consumer) Idle(l Load, _ *child.None) error {
	for i := range l.Callers {
		client, echo, err := l.bind()
		if err == nil {
			err = say(context.Background(), echo, message(i, 64))
		}
		if err != nil {
			return fmt.Errorf("connection %d (is `ulimit -n` above -connections?): %w", i+1, err)
		}
		c.idle = append(c.idle, client)
	}
	return nil
}
