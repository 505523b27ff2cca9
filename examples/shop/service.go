package main

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/seawall/seawall/rpc"
)

// service is a provider that the page can stop and start. In production each would be a program
// of its own, like examples/provider.
type service struct {
	Name     string
	config   rpc.ServerConfig
	register func(*rpc.Server) error

	running atomic.Bool
	mu      sync.Mutex
	drain   func() // ends the latest server
}

func newService[Contract any](a *app, impl any) *service {
	return &service{
		Name:     a.guard.App(),
		config:   rpc.ServerConfig{Registry: a.registry, Guard: a.guard},
		register: func(srv *rpc.Server) error { return rpc.Register[Contract](srv, impl) },
	}
}

// Running is for the page.
func (s *service) Running() bool { return s.running.Load() }

// toggle starts a stopped service, and stops a running one.
func (s *service) toggle() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Running() {
		s.drain()
		return nil
	}
	srv, err := rpc.NewServer(s.config)
	if err != nil {
		return err
	}
	if err := s.register(srv); err != nil {
		srv.Close()
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	s.drain = func() { cancel(); serving.Wait() }
	s.running.Store(true)
	serving.Go(func() {
		defer cancel()
		defer s.running.Store(false)
		defer srv.Close()
		if err := srv.Serve(ctx); err != nil {
			slog.Error("cannot serve", "service", s.Name, "err", err)
		}
	})
	select {
	case <-srv.Ready():
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%s did not start: the log says why", s.Name)
	}
}

func (s *service) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drain()
}
