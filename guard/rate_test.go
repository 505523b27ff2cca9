package guard_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/status"
)

// busiest returns the most of the ascending times that any stretch of one period holds.
func busiest(times []time.Time, period time.Duration) (most int) {
	first := 0
	for i, at := range times {
		for at.Sub(times[first]) >= period {
			first++
		}
		most = max(most, i-first+1)
	}
	return most
}

func TestNoStretchOfOnePeriodOvershoots(t *testing.T) {
	for _, n := range []int{1, 2, 19, 20, 25, 39, 100, 777, 30_000} {
		bubble(t, fmt.Sprint(n), func(t *testing.T) {
			g, random := newGuard(t, fmt.Sprintf("resource: r, rate: %d/s", n)), rand.New(rand.NewPCG(1, uint64(n)))
			var times []time.Time
			for range min(400, 200_000/n) {
				for range g.passes(t.Context(), "r", 1+random.IntN(1+n>>random.IntN(6))) {
					times = append(times, time.Now())
				}
				time.Sleep(time.Duration(random.Int64N(int64(1200*time.Millisecond) >> random.IntN(6))))
			}
			between(t, "the busiest second", busiest(times, time.Second), n, n+n/20)
			time.Sleep(time.Second)
			between(t, "a burst after a quiet period", g.passes(t.Context(), "r", 2*n), n, n+n/20)
		})
	}
}

func TestSteadyTraffic(t *testing.T) {
	for _, c := range []struct{ limit, offered int }{{1, 1}, {1, 50}, {10, 10}, {10, 25}, {500, 500}, {500, 625}, {500, 2000}} {
		bubble(t, fmt.Sprint(c), func(t *testing.T) {
			g, passed := newGuard(t, fmt.Sprintf("resource: r, rate: %d/s", c.limit)), 0
			for range 10 * c.offered {
				passed += g.passes(t.Context(), "r", 1)
				time.Sleep(time.Second / time.Duration(c.offered))
			}
			equal(t, "passed in 10 s", passed, 10*c.limit)
		})
	}
}

func parallel(workers int, f func()) {
	var all sync.WaitGroup
	for range workers {
		all.Go(f)
	}
	all.Wait()
}

func TestParallelCallsGetExactlyTheRate(t *testing.T) {
	for _, n := range []int{1, 100, 64_000} {
		g := newGuard(t, fmt.Sprintf("resource: r, rate: %d/h", n))
		var passed atomic.Int64
		parallel(16, func() { passed.Add(int64(g.passes(t.Context(), "r", n/16+7))) })
		equal(t, "passed", passed.Load(), int64(n))
		equal(t, "counted", g.stats("r").Total.Passed, int64(n))
	}
}

func TestRefusalSaysWhyAndWhen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(t, "id: slow, resource: r, rate: 0.2/s, reply: busy", "resource: shut, rate: 0/s")
		equal(t, "passed", g.passes(t.Context(), "r", 3), 1)
		equal(t, "passed a rate of zero", g.passes(t.Context(), "shut", 3), 0)
		time.Sleep(2 * time.Second)
		err := g.Do(t.Context(), "r", succeed)
		is(t, err, status.ErrLimited)
		equal(t, "NotRun", status.NotRun(err), true)
		equal(t, "message", err.Error(), `r: limited (rule "slow")`)
		refusal, _ := errors.AsType[*guard.Refusal](err)
		equal(t, "RetryAfter", refusal.RetryAfter, 3*time.Second)
		equal(t, "reply", refusal.Reply.Text, "later")
		time.Sleep(refusal.RetryAfter)
		equal(t, "passed then", g.passes(t.Context(), "r", 3), 1)
	})
}

func TestWarmUp(t *testing.T) {
	for _, queue := range []string{"", ", queue: 5ms"} {
		bubble(t, "rule"+queue, func(t *testing.T) {
			g := newGuard(t, "resource: r, rate: 300/s, warm-up: 10s"+queue)
			offer := func(seconds, rate int) (lastSecond int) {
				for range seconds {
					lastSecond = 0
					for end := time.Now().Add(time.Second); time.Now().Before(end); time.Sleep(time.Second / time.Duration(rate)) {
						lastSecond += g.passes(t.Context(), "r", 1)
					}
				}
				return lastSecond
			}
			between(t, "cold", offer(1, 1000), 100, 125)
			between(t, "half way", offer(5, 1000), 185, 230)
			between(t, "warm", offer(6, 1000), 290, 315)
			between(t, "still warm", offer(20, 1000), 290, 315)
			offer(20, 10)
			between(t, "cold after light traffic", offer(1, 1000), 100, 135)
			offer(12, 1000)
			time.Sleep(time.Minute)
			between(t, "cold after a pause", offer(1, 1000), 100, 135)
		})
	}
}

func TestQueuePacesAccurately(t *testing.T) {
	for _, rate := range []float64{0.2, 1500, 5000} {
		bubble(t, fmt.Sprint(rate), func(t *testing.T) {
			g, start := newGuard(t, fmt.Sprintf("resource: r, rate: %v/s, queue: 10s", rate)), time.Now()
			for i := range 3000 {
				is(t, g.Do(t.Context(), "r", succeed), nil)
				if got, want := time.Since(start).Seconds(), float64(i)/rate; got < want-1e-9 || got > want*1.0001 {
					t.Fatalf("call %d started at %v s, want %v", i, got, want)
				}
			}
		})
	}
}

func TestQueueMakesUpForLateTimers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(t, "resource: r, rate: 5000/s, queue: 1s")
		var times []time.Time
		for i := range 10_000 {
			is(t, g.Do(t.Context(), "r", succeed), nil)
			if times = append(times, time.Now()); i%10 == 0 {
				time.Sleep(time.Millisecond)
			}
		}
		between(t, "10,000 calls took", time.Since(times[0]), 1999*time.Millisecond, 2002*time.Millisecond)
		between(t, "the busiest second", busiest(times, time.Second), 5000, 5250)
	})
}

func TestQueueLimits(t *testing.T) {
	const rule = "resource: r, rate: 10/s, queue: 300ms"
	bubble(t, "refuses past its length", func(t *testing.T) {
		g := newGuard(t, rule)
		var passed atomic.Int64
		parallel(10, func() { passed.Add(int64(g.passes(t.Context(), "r", 1))) })
		equal(t, "passed", passed.Load(), 4)
	})
	bubble(t, "refuses at once a deadline that it cannot meet", func(t *testing.T) {
		g, start := newGuard(t, rule), time.Now()
		g.passes(t.Context(), "r", 1)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		is(t, g.Do(ctx, "r", succeed), status.ErrLimited)
		equal(t, "waited", time.Since(start), 0)
	})
	bubble(t, "frees the turn of a cancelled call", func(t *testing.T) {
		g, start := newGuard(t, rule), time.Now()
		g.passes(t.Context(), "r", 1)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(10*time.Millisecond, cancel)
		is(t, g.Do(ctx, "r", succeed), context.Canceled)
		equal(t, "cancelled after", time.Since(start), 10*time.Millisecond)
		g.passes(t.Context(), "r", 1)
		equal(t, "the next turn", time.Since(start), 100*time.Millisecond)
	})
	bubble(t, "holds no slot while it waits", func(t *testing.T) {
		g := newGuard(t, rule+", concurrency: 1")
		g.passes(t.Context(), "r", 1)
		parallel(3, func() { is(t, g.Do(t.Context(), "r", succeed), nil) })
	})
}

func TestRefusedCallSpendsNothing(t *testing.T) {
	for _, slots := range []string{"resource: r, concurrency: 1", `resource: "*", shared: true, concurrency: 1`} {
		g := newGuard(t, "resource: r, rate: 2000/h", `resource: r, rate: 2000/h, per: "value:u"`, slots)
		held := g.hold(t.Context(), guard.Request{Resource: "r"}, 5000)
		finish(held)
		// Parallel calls race for the slot, and the losers must give their tokens back.
		var passed atomic.Int64
		parallel(8, func() { passed.Add(int64(g.passes(t.Context(), "r", 200))) })
		equal(t, "passed in all", len(held)+int(passed.Load())+g.passes(t.Context(), "r", 5000), 2000)
	}
}
