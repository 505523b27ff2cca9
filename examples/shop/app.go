package main

import (
	"context"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/live"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
)

// app is what each part of the shop needs: a guard for its rules and statistics, a client for its
// calls, and an agent that ties both to the console.
type app struct {
	registry registry.Registry
	guard    *guard.Guard
	client   *rpc.Client
	agent    *live.Agent
}

func newApp(ctx context.Context, reg registry.Registry, config guard.Config) (*app, error) {
	g, err := guard.New(config)
	if err != nil {
		return nil, err
	}
	client, err := rpc.NewClient(rpc.ClientConfig{Registry: reg, Guard: g})
	if err != nil {
		g.Close()
		return nil, err
	}
	agent, err := live.Start(ctx, live.Config{Registry: reg, Guard: g, Clients: []*rpc.Client{client}})
	if err != nil {
		client.Close()
		g.Close()
		return nil, err
	}
	return &app{reg, g, client, agent}, nil
}

func (a *app) close() {
	a.agent.Close()
	a.client.Close()
	a.guard.Close()
}
