package main

import (
	"context"
	"log/slog"
	"sync"

	"github.com/seawall/seawall/rpc"
)

// service is a provider that the page can stop and start. In production each would be a program
// of its own, like examples/provider.
type service struct {
	Name     string
	config   rpc.ServerConfig
	register func(*rpc.Server) error

	mu    sync.Mutex
	drain func() // nil while stopped
}

func newService[Contract any](a *app, impl any) *service {
	return &service{
		Name:     a.name,
		config:   rpc.ServerConfig{Name: a.name, Registry: a.registry, Guard: a.guard},
		register: func(srv *rpc.Server) error { return rpc.Register[Contract](srv, impl) },
	}
}

// Running is for the page.
func (s *service) Running() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.drain != nil
}

func (s *service) toggle() error {
	if s.Running() {
		s.stop()
		return nil
	}
	return s.start()
}

func (s *service) start() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drain != nil {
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
	serving.Go(func() {
		defer srv.Close()
		if err := srv.Serve(ctx); err != nil {
			slog.Error("cannot serve", "service", s.Name, "err", err)
		}
	})
	s.drain = func() { cancel(); serving.Wait() }
	return nil
}

func (s *service) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drain != nil {
		s.drain()
		s.drain = nil
	}
}
