// Package rpctest runs providers and consumers on an in-memory network, and makes providers
// misbehave, so that a team can test its fallbacks. It works under testing/synctest, where a
// timeout costs no real time.
//
//	network := rpctest.New(t)
//	providers := rpctest.Serve[Users](network, 3, impl)
//	users := rpctest.Bind[Users](network)
//
//	providers[0].Freeze()
package rpctest

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"testing"

	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
)

// Network is a registry and the providers in it. Everything on it stops when the test ends.
type Network struct {
	t         testing.TB
	directory *directory
	logger    *slog.Logger

	mu        sync.Mutex
	providers map[string]*Provider
}

// New returns an empty network. Its servers and clients log to the test, unless given a Logger.
func New(t testing.TB) *Network {
	out := &testLog{t: t}
	t.Cleanup(out.close)
	return &Network{
		t: t, providers: map[string]*Provider{}, logger: slog.New(slog.NewTextHandler(out, nil)),
		directory: &directory{instances: map[string]registry.Instance{}, changed: make(chan struct{})},
	}
}

// Serve starts n providers of a struct contract.
func Serve[T any](network *Network, n int, impl any, opts ...rpc.Option) []*Provider {
	network.t.Helper()
	return network.Serve(n, rpc.ServerConfig{}, func(srv *rpc.Server) error { return rpc.Register[T](srv, impl, opts...) })
}

// Bind binds a struct contract to a new client.
func Bind[T any](network *Network, opts ...rpc.Option) *T {
	network.t.Helper()
	stub, err := rpc.Bind[T](network.Client(rpc.ClientConfig{}), opts...)
	if err != nil {
		network.t.Fatal(err)
	}
	return stub
}

// Serve starts count providers, calling register for each. The network sets the config's Listener and Registry.
func (n *Network) Serve(count int, config rpc.ServerConfig, register func(*rpc.Server) error) []*Provider {
	n.t.Helper()
	if config.Logger == nil {
		config.Logger = n.logger
	}
	started := make([]*Provider, count)
	for i := range started {
		p := &Provider{network: n, config: config, register: register, pipes: map[*pipe]struct{}{}}
		p.changed.L, p.listener = &p.mu, &listener{provider: p, closed: true}
		n.mu.Lock()
		p.addr = fmt.Sprintf("provider%d:7000", len(n.providers)+1)
		n.providers[p.addr] = p
		n.mu.Unlock()
		n.t.Cleanup(p.Kill)
		p.Restart()
		started[i] = p
	}
	return started
}

// Client returns a consumer on the network, which sets the config's Dial and, if it is nil, its Registry.
func (n *Network) Client(config rpc.ClientConfig) *rpc.Client {
	n.t.Helper()
	config.Dial = n.dial
	if config.Registry == nil {
		config.Registry = n.directory
	}
	if config.Logger == nil {
		config.Logger = n.logger
	}
	client, err := rpc.NewClient(config)
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { _ = client.Close() })
	return client
}

func (n *Network) dial(_ context.Context, addr string) (net.Conn, error) {
	n.mu.Lock()
	p := n.providers[addr]
	n.mu.Unlock()
	if p == nil {
		return nil, fmt.Errorf("dial %s: no such provider", addr)
	}
	return p.dial()
}

// testLog drops what a straggling handler logs after its test has ended, which would panic.
type testLog struct {
	mu sync.Mutex
	t  testing.TB
}

func (l *testLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.t == nil {
		return len(line), nil
	}
	return l.t.Output().Write(line)
}

func (l *testLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.t = nil
}
