package guard_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/clock"
	"github.com/seawall/seawall/strategy"
)

// bench drives a breaker by a clock of its own.
type bench struct {
	guard.Breaker
	cfg strategy.Breaker
	now clock.Time
}

func newBench() *bench {
	return &bench{now: clock.Now(), cfg: strategy.Breaker{
		Errors: 0.5, Volume: 20, Window: 10 * time.Second, Sleep: strategy.Range{Min: time.Second, Max: 4 * time.Second},
	}}
}

func (b *bench) calls(n int, o guard.Outcome) (allowed int) {
	for range n {
		if pass, ok := b.Allow(b.now, &b.cfg); ok {
			b.Done(pass, b.now, o, &b.cfg)
			allowed++
		}
	}
	return allowed
}

func (b *bench) wait(d time.Duration) { b.now = b.now.Add(d) }

func TestBreakerTriggers(t *testing.T) {
	for name, c := range map[string]struct {
		drive func(b *bench)
		want  guard.BreakerState
	}{
		"under the volume":         {func(b *bench) { b.calls(19, guard.Failure) }, guard.Closed},
		"a success fills it":       {func(b *bench) { b.calls(19, guard.Failure); b.calls(1, guard.Success) }, guard.Open},
		"under the share":          {func(b *bench) { b.calls(11, guard.Success); b.calls(10, guard.Failure) }, guard.Closed},
		"at the share":             {func(b *bench) { b.calls(10, guard.Success); b.calls(10, guard.Failure) }, guard.Open},
		"within the window":        {func(b *bench) { b.calls(19, guard.Failure); b.wait(9 * time.Second); b.calls(1, guard.Failure) }, guard.Open},
		"past the window":          {func(b *bench) { b.calls(19, guard.Failure); b.wait(10 * time.Second); b.calls(1, guard.Failure) }, guard.Closed},
		"ignored calls":            {func(b *bench) { b.calls(1000, guard.Ignored); b.calls(1, guard.Failure) }, guard.Closed},
		"a count":                  {func(b *bench) { b.cfg.Count = 3; b.calls(100, guard.Success); b.calls(3, guard.Failure) }, guard.Open},
		"no window":                {func(b *bench) { b.cfg.Volume = 0; b.calls(100, guard.Failure) }, guard.Closed},
		"tripped":                  {func(b *bench) { b.Trip(b.now, &b.cfg) }, guard.Open},
		"held closed":              {func(b *bench) { b.cfg.Mode = strategy.BreakerClosed; b.calls(99, guard.Failure); b.Trip(b.now, &b.cfg) }, guard.Closed},
		"held closed once open":    {func(b *bench) { b.Trip(b.now, &b.cfg); b.cfg.Mode = strategy.BreakerClosed; b.calls(1, guard.Failure) }, guard.Closed},
		"parallel successes count": {func(b *bench) { parallel(4, func() { b.calls(5000, guard.Success) }); b.calls(19_999, guard.Failure) }, guard.Closed},
	} {
		b := newBench()
		c.drive(b)
		equal(t, name, b.State(), c.want)
	}
}

func TestBreakerHeldOpen(t *testing.T) {
	b := newBench()
	b.cfg.Mode = strategy.BreakerOpen
	equal(t, "allowed", b.calls(5, guard.Success), 0)
	b.cfg.Mode = strategy.BreakerAuto
	equal(t, "allowed once lifted", b.calls(5, guard.Success), 5)
}

func TestSleepGrowsAndResets(t *testing.T) {
	b := newBench()
	var changes []string
	b.OnChange = func(_, to guard.BreakerState) { changes = append(changes, to.String()) }
	for range 2 {
		equal(t, "failures to open", b.calls(99, guard.Failure), 20)
		for _, sleep := range []time.Duration{1, 2, 4, 4} {
			b.wait(sleep*time.Second - 1)
			equal(t, "due early", b.Due(b.now), false)
			b.wait(1)
			equal(t, "due", b.Due(b.now), true)
			equal(t, "probes", b.calls(5, guard.Failure), 1)
		}
		b.wait(4 * time.Second)
		equal(t, "allowed after a good probe", b.calls(1, guard.Success), 1)
	}
	equal(t, "the last changes", fmt.Sprint(changes[len(changes)-3:]), "[open half-open closed]")
}

func TestOneProbeOfAHundredCallers(t *testing.T) {
	b := newBench()
	early, _ := b.Allow(b.now, &b.cfg)
	b.calls(20, guard.Failure)
	b.wait(time.Second)
	var probes atomic.Int64
	parallel(100, func() {
		if pass, ok := b.Allow(b.now, &b.cfg); ok {
			equal(t, "Probe", pass.Probe(), true)
			probes.Add(1)
		}
	})
	equal(t, "probes", probes.Load(), 1)
	b.Done(early, b.now, guard.Success, &b.cfg)
	equal(t, "after the result of an earlier call", b.State(), guard.HalfOpen)
	b.wait(time.Minute)
	equal(t, "allowed once the probe is given up", b.calls(3, guard.Success), 3)
}
