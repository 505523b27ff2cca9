package main

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/redisquota"
	"github.com/seawall/seawall/strategy"
)

const (
	nodes   = 20
	shared  = "rate: 600/s, scope: cluster"
	perNode = "rate: 30/s"
)

// fleet is the nodes of one App. Each has its own guard and Redis client, as a process would.
type fleet struct {
	guards  []*guard.Guard
	clients []*redis.Client
}

func newFleet(addr, rule string, quotaWait time.Duration) (*fleet, error) {
	rules, err := strategy.ParseRules([]byte("version: 1\nrules: [{resource: api, " + rule + "}]"))
	if err != nil {
		return nil, err
	}
	f, app := &fleet{}, "example-"+rand.Text()
	for range nodes {
		cfg := guard.Config{App: app, Rules: rules, QuotaWait: quotaWait, Logger: slog.New(slog.DiscardHandler)}
		if err := f.add(cfg, addr); err != nil {
			f.close()
			return nil, err
		}
	}
	return f, nil
}

// add starts a node, with no Redis if addr is empty.
func (f *fleet) add(cfg guard.Config, addr string) error {
	if addr != "" {
		client := redis.NewClient(&redis.Options{Addr: addr})
		f.clients, cfg.Quota = append(f.clients, client), redisquota.New(client)
		if err := client.Ping(context.Background()).Err(); err != nil {
			return err
		}
	}
	g, err := guard.New(cfg)
	if err == nil {
		f.guards = append(f.guards, g)
	}
	return err
}

func (f *fleet) close() {
	for _, g := range f.guards {
		g.Close()
	}
	for _, client := range f.clients {
		client.Close()
	}
}

// countCommands counts what Redis runs during some traffic, the commands inside scripts included.
func (f *fleet) countCommands(offer func() tally) (tally, int, error) {
	before, err := f.commands()
	if err != nil {
		return tally{}, 0, err
	}
	t := offer()
	after, err := f.commands()
	return t, after - before, err
}

func (f *fleet) commands() (int, error) {
	info := f.clients[0].InfoMap(context.Background(), "stats")
	if err := info.Err(); err != nil {
		return 0, err
	}
	return strconv.Atoi(info.Item("Stats", "total_commands_processed"))
}
