package retry_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/seawall/seawall/internal/clock"
	"github.com/seawall/seawall/internal/retry"
)

func TestTheBudgetRefillsByCallsAndByTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b retry.Budget
		expect := func(when string, want int) {
			got := 0
			for b.Spend(clock.Now()) {
				got++
			}
			if got != want {
				t.Errorf("%s: %d retries, want %d", when, got, want)
			}
		}
		expect("at first", 25)
		for range 50 {
			b.Earn()
		}
		expect("after 50 calls", 5)
		time.Sleep(3 * time.Second)
		expect("after 3 s", 3)
		time.Sleep(time.Hour)
		expect("after an hour", 25)
	})
}

func TestEachVerdictSpendsWhatItSays(t *testing.T) {
	for verdict, want := range map[retry.Verdict]int{retry.Stop: 1, retry.Again: 26, retry.AgainFree: 41, retry.Redo: 100} {
		got := 0
		synctest.Test(t, func(t *testing.T) {
			retry.Loop{Extra: 40, Budget: new(retry.Budget)}.Run(t.Context(), func() retry.Verdict {
				if got++; got == 100 {
					return retry.Stop
				}
				return verdict
			})
		})
		if got != want {
			t.Errorf("verdict %d: %d attempts, want %d", verdict, got, want)
		}
	}
}

func TestGrowStopsAtItsCeiling(t *testing.T) {
	for n, want := range map[int]time.Duration{0: time.Second, 3: 8 * time.Second, 6: time.Minute, 40: time.Minute, 500: time.Minute} {
		if got := retry.Grow(time.Second, time.Minute, n); got != want {
			t.Errorf("Grow(%d) = %v, want %v", n, got, want)
		}
	}
}
