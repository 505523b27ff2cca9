package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"sync"
	"sync/atomic"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/seawall/seawall/benchmarks/internal/child"
	"github.com/seawall/seawall/benchmarks/internal/contract"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
)

// Fleet describes the servers of one process.
type Fleet struct {
	Servers int
	Rules   int
	Folder  string // the registry to announce to, if any
}

// Providers is the worker that holds a Fleet.
type Providers struct {
	accepted atomic.Int64
	drain    context.CancelFunc
	serving  sync.WaitGroup
}

type countingListener struct {
	net.Listener
	accepted *atomic.Int64
}

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.accepted.Add(1)
	}
	return conn, err
}

// guardWith returns a guard with n rules, or nil for none. One applies to Say; of the others, half are patterns.
func guardWith(n int) (*guard.Guard, error) {
	if n == 0 {
		return nil, nil
	}
	rules := []string{"resource: bench.Echo/Say, " + contract.Roomy}
	for i := 1; i < n; i++ {
		rules = append(rules, fmt.Sprintf(`resource: "bench.Other%d/%s", rate: 100/s`, i, []string{"Get", "*"}[i%2]))
	}
	return contract.NewGuard(rules...)
}

// Start starts the servers, and gives their addresses.
func (p *Providers) Start(f Fleet, addrs *[]string) (err error) {
	var config rpc.ServerConfig
	if config.Guard, err = guardWith(f.Rules); err != nil {
		return err
	}
	if f.Folder != "" {
		if config.Registry, err = registry.Dir(f.Folder); err != nil {
			return err
		}
	}
	var ctx context.Context
	ctx, p.drain = context.WithCancel(context.Background())
	for range f.Servers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		config.Listener = countingListener{listener, &p.accepted}
		server, err := rpc.NewServer(config)
		if err != nil {
			return err
		}
		if err := contract.RegisterEcho(server, contract.Mirror{}); err != nil {
			return err
		}
		*addrs = append(*addrs, server.Addr().String())
		p.serving.Go(func() {
			if err := server.Serve(ctx); err != nil {
				log.Fatal(err)
			}
		})
	}
	return nil
}

// Accepted gives the number of connections that have been opened.
func (p *Providers) Accepted(_ child.None, n *int64) error {
	*n = p.accepted.Load()
	return nil
}

// Descriptors gives the number of open files and sockets.
func (*Providers) Descriptors(_ child.None, n *int32) (err error) {
	*n, err = (&process.Process{Pid: int32(os.Getpid())}).NumFDs()
	return err
}

// Drain shuts the servers down gracefully.
func (p *Providers) Drain(child.None, *child.None) error {
	p.drain()
	p.serving.Wait()
	return nil
}
