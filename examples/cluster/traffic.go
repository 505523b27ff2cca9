package main

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"sync"
	"time"
)

// traffic arrives at random. The busiest node sees about 13 times as much as the quietest.
type traffic struct {
	rate  float64       // calls a second, over all nodes
	shift time.Duration // how often the busy nodes change; zero for never
}

func (tr traffic) node(random *rand.Rand, elapsed time.Duration) int {
	const skew = 15
	rank := int(nodes * math.Log(1+(skew-1)*random.Float64()) / math.Log(skew))
	if tr.shift > 0 {
		rank += 7 * int(elapsed/tr.shift)
	}
	return rank % nodes
}

// arrivals yields when each call of a span is due, and at which node.
func (tr traffic) arrivals(span time.Duration) iter.Seq2[time.Duration, int] {
	return func(yield func(time.Duration, int) bool) {
		random := rand.New(rand.NewPCG(1, 2))
		for due := time.Duration(0); due < span && yield(due, tr.node(random, due)); {
			due += time.Duration(random.ExpFloat64() / tr.rate * float64(time.Second))
		}
	}
}

type tally struct {
	offered, admitted int
	span, longest     time.Duration
}

func (t tally) perSecond(n int) float64 { return float64(n) / t.span.Seconds() }
func (t tally) refusedShare() float64   { return 1 - float64(t.admitted)/float64(t.offered) }

func (t *tally) count(admitted bool) {
	t.offered++
	if admitted {
		t.admitted++
	}
}

func (f *fleet) call(node int) (admitted bool) {
	return f.guards[node].Do(context.Background(), "api", func(context.Context) error { return nil }) == nil
}

// offer sends traffic for a span. No call waits for another. Calls that a busy machine leaves until
// after the span are not made: they would be admitted in a later period, and counted in this one.
func (f *fleet) offer(tr traffic, span time.Duration) tally {
	var mu sync.Mutex
	var calls sync.WaitGroup
	t, start := tally{span: span}, time.Now()
	for due, node := range tr.arrivals(span) {
		time.Sleep(due - time.Since(start))
		calls.Go(func() {
			began := time.Now()
			if began.Sub(start) >= span {
				return
			}
			admitted := f.call(node)
			took := time.Since(began)
			mu.Lock()
			defer mu.Unlock()
			t.count(admitted)
			t.longest = max(t.longest, took)
		})
	}
	calls.Wait()
	return t
}
