package main

import (
	"context"
	"fmt"
	"time"
)

// A fault lasts outage, and the next begins after calm.
const (
	calm   = 15 * time.Second
	outage = 5 * time.Second
)

// fault is something done to the providers, and its repair.
type fault struct {
	began, ended string
	begin, end   func() error
}

func faults(f *fleet) []fault {
	list := []fault{{
		began: "killed provider A", begin: func() error { return f.kill("A") },
		ended: "started A", end: func() error { return f.start("A") },
	}, {
		began: "killed every provider", begin: func() error { return f.kill(providerNames()...) },
		ended: "started them again", end: func() error { return f.start(providerNames()...) },
	}}
	if canFreeze {
		list = append(list, fault{
			began: "froze provider B", begin: func() error { return f.freeze("B") },
			ended: "thawed B", end: func() error { f.thaw(); return nil },
		})
	}
	return list
}

// disturb causes one fault after another until ctx ends.
func disturb(ctx context.Context, f *fleet) error {
	after := func(wait time.Duration, act func() error, report string) error {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
			fmt.Println(time.Now().Format(time.TimeOnly), report)
			return act()
		}
	}
	list := faults(f)
	for n := 0; ctx.Err() == nil; n++ {
		next := list[n%len(list)]
		if err := after(calm, next.begin, next.began); err != nil {
			return err
		}
		if err := after(outage, next.end, next.ended); err != nil {
			return err
		}
	}
	return nil
}
