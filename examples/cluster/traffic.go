package main

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"time"
)

// traffic arrives at random. The busiest node sees about 13 times as much as the quietest.
type traffic struct {
	rate  float64       // calls a second, over all nodes
	shift time.Duration // how often the busy nodes change; zero for never
	// forgiving skips the calls that fell due while the machine was stalled, which would come as a burst.
	forgiving bool
}

func (tr traffic) node(random *rand.Rand, elapsed time.Duration) int {
	const skew = 15
	rank := int(nodes * math.Log(1+(skew-1)*random.Float64()) / math.Log(skew))
	if tr.shift > 0 {
		rank += 7 * int(elapsed/tr.shift)
	}
	return rank % nodes
}

type tally struct {
	offered, admitted int
	span, longest     time.Duration
}

func (t tally) perSecond(n int) float64 { return float64(n) / t.span.Seconds() }
func (t tally) refusedShare() float64   { return 1 - float64(t.admitted)/float64(t.offered) }

// offer sends traffic for a span. No call waits for another.
func (f *fleet) offer(tr traffic, span time.Duration) tally {
	var mu sync.Mutex
	var calls sync.WaitGroup
	t, random, start := tally{span: span}, rand.New(rand.NewPCG(1, 2)), time.Now()
	for due := time.Duration(0); due < span; due += time.Duration(random.ExpFloat64() / tr.rate * float64(time.Second)) {
		late := time.Since(start) - due
		if tr.forgiving && late > 10*time.Millisecond {
			continue
		}
		time.Sleep(-late)
		g := f.guards[tr.node(random, due)]
		calls.Go(func() {
			began := time.Now()
			err := g.Do(context.Background(), "api", func(context.Context) error { return nil })
			took := time.Since(began)
			mu.Lock()
			defer mu.Unlock()
			t.offered++
			t.longest = max(t.longest, took)
			if err == nil {
				t.admitted++
			}
		})
	}
	calls.Wait()
	return t
}
