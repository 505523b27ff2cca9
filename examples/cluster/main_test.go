package main

import (
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seawall/seawall/internal/testenv"
)

// Just short of three periods, so that a little lateness does not reach into a fourth.
const span = 2900 * time.Millisecond

// Calls wait for Redis as long as it takes, so that a loaded machine does not pass for an outage.
func start(t *testing.T, addr, rule string) *fleet {
	t.Helper()
	f, err := newFleet(addr, rule, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.close)
	return f
}

// replay makes every call of a span, one at a time. A stall of the machine puts off the rest, where
// catching up would make a burst. The tally's span is the time that it really took.
func (f *fleet) replay(tr traffic, span time.Duration) (t tally) {
	began := time.Now()
	origin := began
	for due, node := range tr.arrivals(span) {
		late := time.Since(origin) - due
		if late > 5*time.Millisecond {
			origin = origin.Add(late)
		}
		time.Sleep(-late)
		t.count(f.call(node))
	}
	t.span = time.Since(began)
	return t
}

func TestUnevenTrafficUnderTheLimitPasses(t *testing.T) {
	t.Parallel()
	f := start(t, testenv.Redis(t).Addr, shared)
	if got := f.replay(traffic{rate: 540, shift: time.Second}, span); got.refusedShare() >= 0.005 {
		t.Errorf("%+v", got)
	}
}

func TestSplitLimitRefusesUnevenTraffic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got := start(t, "", perNode).replay(traffic{rate: 540}, span); got.refusedShare() < 0.15 {
			t.Errorf("%+v", got)
		}
	})
}

func TestOverloadAndOutage(t *testing.T) {
	t.Parallel()
	redis := testenv.Redis(t)
	f, overload := start(t, redis.Addr, shared), traffic{rate: 1200}
	// Stalls only add periods: at least the planned ones are full, and at most those that passed.
	within := func(share float64) {
		t.Helper()
		got := f.replay(overload, span)
		least, most := (1-share)*600*math.Ceil(span.Seconds()), (1+share)*600*math.Ceil(got.span.Seconds())
		if n := float64(got.admitted); n < least || n > most {
			t.Errorf("%+v, want %.0f to %.0f admitted", got, least, most)
		}
	}
	within(0.02)
	redis.Kill()
	f.offer(overload, 200*time.Millisecond) // patient calls wait here until their clients give up
	time.Sleep(time.Second)
	within(0.15)
}

func TestHighRatesLeaseInBatches(t *testing.T) {
	t.Parallel()
	f := start(t, testenv.Redis(t).Addr, "rate: 120000/s, scope: cluster")
	// One node makes its part of 100,000 calls a second, which is within reach of the race detector.
	f.guards = slices.Repeat(f.guards[:1], nodes)
	part := traffic{rate: 100_000 / nodes}
	f.replay(part, time.Second)
	got, commands, err := f.countCommands(func() tally { return f.replay(part, 2*time.Second) })
	// Leases follow demand, so commands go by time: this is one for 50 calls at the planned pace.
	if err != nil || got.admitted != got.offered || got.perSecond(commands) > part.rate/50 {
		t.Errorf("%+v with %d commands, %v", got, commands, err)
	}
}
