package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/seawall/seawall/benchmarks/internal/child"
	"github.com/seawall/seawall/benchmarks/internal/contract"
	"github.com/seawall/seawall/benchmarks/internal/histogram"
	"github.com/seawall/seawall/benchmarks/internal/report"
)

const (
	streamItem  = 64 << 10
	streamLeg   = 2e9 // bytes read between stalls
	streamLegs  = 5
	streamStall = time.Second
)

// Reader is the worker that reads one endless stream, a leg at a time.
type Reader struct {
	echo contract.Echo
	next func() (*contract.Message, error, bool)
}

// Leg is how the small calls did that shared the connection while the stream was being read.
type Leg struct {
	Took, P50, P99 time.Duration
	Calls          int
}

// Start opens the stream.
func (r *Reader) Start(l Load, _ *child.None) (err error) {
	if _, r.echo, err = l.bind(); err == nil {
		r.next, _ = iter.Pull2(r.echo.Feed(context.Background(), message(0, streamItem))) // it ends with the process
	}
	return err
}

// Read reads one leg, while another goroutine makes small calls one after another.
func (r *Reader) Read(_ child.None, leg *Leg) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var latencies histogram.Histogram
	called := make(chan error, 1)
	go func() {
		var err error
		for m := message(1, 64); err == nil && ctx.Err() == nil; {
			start := time.Now()
			err = say(context.Background(), r.echo, m)
			latencies.Record(time.Since(start))
		}
		called <- err
	}()
	start := time.Now()
	for read := 0; read < streamLeg; read += streamItem {
		if item, err, ok := r.next(); !ok || err != nil || len(item.Text) != streamItem {
			return errors.Join(errWrongReply, err)
		}
	}
	stop()
	err := <-called
	*leg = Leg{time.Since(start), latencies.Quantile(0.5), latencies.Quantile(0.99), latencies.Count()}
	return err
}

// stream shows both sides' memory whenever the reader of a 10 GB stream has stalled.
func (settings) stream() error {
	var load Load
	provider, err := child.Spawn("Providers.Start", Fleet{Servers: 1}, &load.Addrs)
	if err != nil {
		return err
	}
	defer provider.Kill()
	reader, err := child.Spawn("Reader.Start", load, nil)
	if err != nil {
		return err
	}
	defer reader.Kill()
	table := report.NewTable("A stream of 64 KiB items whose reader stalls for a second, beside small calls on its connection",
		"Read", "GB/s", "Stalled: consumer's heap", "Provider's heap", "Small calls", "p50", "p99")
	for i := 1; i <= streamLegs; i++ {
		var leg Leg
		if err := reader.Call("Reader.Read", child.None{}, &leg); err != nil {
			return err
		}
		time.Sleep(streamStall)
		near, nearErr := child.Footprint(reader)
		far, farErr := child.Footprint(provider)
		if err := errors.Join(nearErr, farErr); err != nil {
			return err
		}
		table.Add(fmt.Sprintf("%.0f GB", float64(i)*streamLeg/1e9), fmt.Sprintf("%.1f", streamLeg/1e9/leg.Took.Seconds()),
			report.MiB(near.Heap), report.MiB(far.Heap), report.Count(leg.Calls), report.Duration(leg.P50), report.Duration(leg.P99))
	}
	table.Print()
	return nil
}
