package main

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/seawall/seawall/internal/testenv"
)

// Calls wait for Redis as long as it takes, so that a loaded machine does not pass for an outage.
func start(t *testing.T, redis *testenv.Server, rule string) *fleet {
	t.Helper()
	f, err := newFleet(redis.Addr, rule, 10*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.close)
	return f
}

func TestUnevenTrafficUnderTheLimitPasses(t *testing.T) {
	f := start(t, testenv.Redis(t), shared)
	f.judge(t, traffic{rate: 540, shift: time.Second, forgiving: true}, func(got tally) bool { return got.refusedShare() < 0.005 })
}

func TestSplitLimitRefusesUnevenTraffic(t *testing.T) {
	f := start(t, testenv.Redis(t), perNode)
	f.judge(t, traffic{rate: 540}, func(got tally) bool { return got.refusedShare() > 0.15 })
}

func TestOverloadAndOutage(t *testing.T) {
	redis := testenv.Redis(t)
	f, overload := start(t, redis, shared), traffic{rate: 1200}
	within := func(share float64) func(tally) bool {
		return func(got tally) bool { return math.Abs(got.perSecond(got.admitted)/600-1) <= share }
	}
	f.judge(t, overload, within(0.02))
	redis.Kill()
	f.offer(overload, 100*time.Millisecond) // patient calls wait here until their clients give up
	time.Sleep(time.Second)
	f.judge(t, overload, within(0.15))
}

func TestHighRatesLeaseInBatches(t *testing.T) {
	f := start(t, testenv.Redis(t), "rate: 120000/s, scope: cluster")
	// One node makes its part of 100,000 calls a second, which is within reach of the race detector.
	f.guards = slices.Repeat(f.guards[:1], nodes)
	part := traffic{rate: 100_000 / nodes}
	f.offer(part, time.Second)
	got, commands, err := f.countCommands(part, 2*time.Second)
	if err != nil || got.admitted != got.offered || got.offered < 50*commands {
		t.Errorf("%+v with %d commands, %v", got, commands, err)
	}
}

// judge measures up to three times, because a stall of the machine distorts the traffic itself.
func (f *fleet) judge(t *testing.T, tr traffic, good func(tally) bool) {
	t.Helper()
	for range 3 {
		got := f.offer(tr, 3*time.Second)
		if t.Logf("%+v", got); good(got) {
			return
		}
		time.Sleep(time.Second)
	}
	t.Error("no measurement met the target")
}
