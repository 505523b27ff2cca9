package main

import (
	"crypto/tls"
	"errors"
	"log"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/seawall/seawall/benchmarks/internal/child"
	"github.com/seawall/seawall/benchmarks/internal/closedloop"
)

// Job is what both workers are told. The server fills in how to reach it.
type Job struct {
	Workload
	Framework   string
	Addr        string
	Certificate []byte
}

// Server is the worker that answers.
type Server struct{}

// Start listens, and serves until the worker is killed.
func (Server) Start(job Job, started *Job) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	var security *tls.Config
	if job.TLS {
		security, job.Certificate, err = serverTLS()
	}
	job.Addr = listener.Addr().String()
	*started = job
	go func() { log.Fatal(frameworkNamed(job.Framework).serve(job.Workload, listener, security)) }()
	return err
}

// Client is the worker that calls.
type Client struct{ callers, large []closedloop.Caller }

// Start prepares the callers, which share one client as a program's goroutines would.
func (c *Client) Start(job Job, _ *child.None) (err error) {
	var security *tls.Config
	if job.TLS {
		if security, err = clientTLS(job.Certificate); err != nil {
			return err
		}
	}
	conn, err := frameworkNamed(job.Framework).dial(job.Workload, job.Addr, security)
	if err != nil {
		return err
	}
	text := strings.Repeat("x", job.Size)
	for i := range job.Callers {
		switch {
		case job.Nested:
			c.callers = append(c.callers, conn.nest(i))
		case job.Stream:
			c.callers = append(c.callers, conn.(streamer).feed(i, text))
		default:
			c.callers = append(c.callers, conn.say(i, text))
		}
	}
	if job.Large > 0 {
		c.large = append(c.large, conn.say(job.Callers, strings.Repeat("x", job.Large)))
	}
	return nil
}

// Traffic is what the callers measured, with the caller of large messages apart.
type Traffic struct {
	closedloop.Result
	Large closedloop.Result
}

// Run calls for d.
func (c *Client) Run(d time.Duration, t *Traffic) (err error) {
	var large sync.WaitGroup
	var largeErr error
	large.Go(func() { t.Large, largeErr = closedloop.Run(c.large, d) })
	t.Result, err = closedloop.Run(c.callers, d)
	large.Wait()
	return errors.Join(err, largeErr)
}
