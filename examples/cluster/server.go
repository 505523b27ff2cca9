package main

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"time"

	"github.com/redis/go-redis/v9"
)

// server is a redis-server on loopback that this program started.
type server struct {
	addr string
	cmd  *exec.Cmd
}

func startServer() (*server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &server{addr: free.Addr().String()}
	free.Close()
	return s, s.start()
}

func (s *server) start() error {
	host, port, _ := net.SplitHostPort(s.addr)
	s.cmd = exec.Command("redis-server", "--bind", host, "--port", port, "--save", "")
	if err := s.cmd.Start(); err != nil {
		return fmt.Errorf("%w: install Redis, or pass -redis", err)
	}
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", s.addr)
		if err == nil {
			return conn.Close()
		}
		if time.Now().After(deadline) {
			s.kill()
			return fmt.Errorf("redis-server did not start: %w", err)
		}
	}
}

func (s *server) kill() {
	if s.cmd.Process != nil && s.cmd.Process.Kill() == nil {
		_ = s.cmd.Wait() // reports only that it was killed
	}
}

// pause makes the server keep its connections and answer nothing.
func (s *server) pause(d time.Duration) error {
	client := redis.NewClient(&redis.Options{Addr: s.addr})
	defer client.Close()
	return client.ClientPause(context.Background(), d).Err()
}
