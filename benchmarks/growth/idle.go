package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/seawall/seawall/benchmarks/internal/child"
	"github.com/seawall/seawall/benchmarks/internal/report"
)

const (
	idleTime   = 3 * time.Second
	idleTarget = 32 << 10
)

// idle measures what a provider keeps for each connection that has made a call and fallen silent.
func (s settings) idle() error {
	load := Load{Callers: s.connections}
	provider, err := child.Spawn("Providers.Start", Fleet{Servers: 1}, &load.Addrs)
	if err != nil {
		return err
	}
	defer provider.Kill()
	before, err := child.Footprint(provider)
	if err != nil {
		return err
	}
	consumer, err := child.Spawn("Consumer.Idle", load, nil)
	if err != nil {
		return err
	}
	defer consumer.Kill()
	time.Sleep(idleTime)
	var open int
	after, err := child.Footprint(provider)
	if err := errors.Join(err, provider.Call("Providers.Descriptors", child.None{}, &open)); err != nil {
		return err
	}
	if open < s.connections {
		return fmt.Errorf("the provider holds %d descriptors, so not all %d connections stayed open", open, s.connections)
	}

	n := float64(s.connections)
	each := func(bytes int64) string { return fmt.Sprintf("%.1f KiB", float64(bytes)/n/1024) }
	held := max(after.RSS-before.RSS, after.Heap+after.Stacks-before.Heap-before.Stacks)
	table := report.NewTable("A provider's memory for each idle connection, after a collection", "Connections", "Heap", "Stacks", "RSS", "Goroutines", "Target")
	table.Add(report.Count(n), each(after.Heap-before.Heap), each(after.Stacks-before.Stacks), each(after.RSS-before.RSS),
		fmt.Sprintf("%.2f", float64(after.Goroutines-before.Goroutines)/n), report.Verdict("under 32 KiB", float64(held)/n < idleTarget))
	table.Print()
	return nil
}
