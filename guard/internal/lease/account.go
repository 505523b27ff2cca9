package lease

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/guard/internal/limit"
	"github.com/seawall/seawall/internal/clock"
)

// Account holds a node's tokens of one rate. A call that finds none and cannot wait for the source
// is admitted on credit, within what its grants have left of the node's share; the next grants repay
// that, so a slow source costs no accuracy in the long run.
type Account struct {
	link   *Link
	key    string
	count  int64
	period time.Duration

	tokens  atomic.Int64 // negative is credit
	low     atomic.Int64 // with fewer tokens than this, lease more ahead of need
	expires atomic.Int64 // the clock.Time at which the tokens lapse
	dry     atomic.Int64 // the clock.Time before which the source has none
	calls   atomic.Int64 // since the last request

	mu      sync.Mutex
	pending chan struct{} // closed when the request that is out ends
	waiting int64
	demand  fading
	share   share
	granted lately // less what repaid credit, which is counted there
	credit  limit.Window
}

// NewAccount returns an account with no tokens.
func NewAccount(link *Link, key string, count int64, period time.Duration) *Account {
	return &Account{link: link, key: key, count: count, period: period}
}

// Check reports whether Take may succeed, and otherwise how long until it can. It spends nothing.
func (a *Account) Check(now clock.Time) (time.Duration, bool) {
	wait := clock.Time(a.dry.Load()).Sub(now)
	if wait > 0 && a.tokens.Load() <= 0 {
		a.calls.Add(1)
		return wait, false
	}
	return 0, true
}

// Take spends a token, waiting for the source no longer than the link allows.
func (a *Account) Take(ctx context.Context, now clock.Time) (time.Duration, bool) {
	a.calls.Add(1)
	a.link.Census(now)
	if int64(now) < a.expires.Load() && limit.Decrement(&a.tokens) {
		if a.tokens.Load() < a.low.Load() && int64(now) >= a.dry.Load() {
			a.mu.Lock()
			a.request(now)
			a.mu.Unlock()
		}
		return 0, true
	}
	return a.await(ctx, now)
}

// Refund returns a token that was just taken.
func (a *Account) Refund() { a.tokens.Add(1) }

func (a *Account) await(ctx context.Context, now clock.Time) (time.Duration, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiting++
	defer func() { a.waiting-- }()
	giveUp := now.Add(a.link.Wait)
	for {
		a.lapse(now)
		if limit.Decrement(&a.tokens) {
			return 0, true
		}
		if wait := clock.Time(a.dry.Load()).Sub(now); wait > 0 {
			return wait, false
		}
		a.request(now)
		if a.pending == nil || a.link.slow.Load() || now >= giveUp || ctx.Err() != nil {
			return a.borrow(now)
		}
		reply, timer := a.pending, time.NewTimer(giveUp.Sub(now))
		a.mu.Unlock()
		select {
		case <-reply:
		case <-ctx.Done():
		case <-timer.C:
			a.link.slow.Store(true)
		}
		timer.Stop()
		a.mu.Lock()
		now = clock.Now()
	}
}

// lapse drops tokens that the source no longer counts.
func (a *Account) lapse(now clock.Time) {
	if int64(now) >= a.expires.Load() && a.tokens.Load() > 0 {
		a.tokens.Store(0)
	}
}

func (a *Account) borrow(now clock.Time) (time.Duration, bool) {
	// A share is seldom whole: stretch the period to fit the next whole count.
	exact := float64(a.count) * a.share.fraction(now, a.fade(), a.link.nodes.Load())
	count, period := math.Ceil(exact), a.period
	if count > 0 {
		period = time.Duration(min(float64(period)*count/exact, math.MaxInt64/2))
	}
	wait, ok := a.credit.Take(now, int64(count)-a.granted.sum(now, a.period), period)
	if ok && a.pending != nil {
		a.tokens.Add(-1)
	}
	return wait, ok
}

func (a *Account) fade() time.Duration { return 3 * max(a.period, time.Second) }

// request asks the source for more, unless a request is out or the source is down.
func (a *Account) request(now clock.Time) {
	a.low.Store(0)
	if a.pending != nil || !a.link.admit() {
		return
	}
	a.pending = make(chan struct{})
	ahead := a.ahead(now)
	want := max(1, a.waiting+max(0, -a.tokens.Load())+ahead)
	r := Request{App: a.link.App, Key: a.key, Count: a.count, Period: a.period, Want: want, Fade: a.fade()}
	go func() {
		defer a.link.requests.Add(-1)
		var grant Grant
		ok := a.link.exchange(func(ctx context.Context) (err error) {
			grant, err = a.link.Source.Lease(ctx, r)
			return err
		})
		a.settle(grant, ok, now, ahead)
	}()
}

// ahead returns how many tokens to lease beyond those needed now: a tenth of a period's demand at
// high rates, where commands count, and less at low ones, where a stranded token does.
func (a *Account) ahead(now clock.Time) int64 {
	quarter := a.demand.add(now, float64(a.calls.Swap(0)), min(a.period, 10*time.Second)/4)
	tokens := quarter * 4 / 10
	if tokens < 50 {
		tokens = quarter * 4 / 25
	}
	return min(int64(tokens), a.count/20)
}

func (a *Account) settle(g Grant, ok bool, asked clock.Time, ahead int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	close(a.pending)
	a.pending = nil
	now := clock.Now()
	// Credit of an outage, or of a period that is over, is not held against the next one.
	if owed := -a.tokens.Load(); owed > 0 && (!ok || now.Sub(asked) > a.period) {
		a.tokens.Add(owed)
	}
	if !ok {
		return
	}
	a.share.learn(now, g, a.fade())
	a.dry.Store(int64(now.Add(g.RetryAfter)))
	a.low.Store((ahead + 3) / 4)
	if g.Tokens > 0 {
		a.lapse(now)
		a.expires.Store(int64(now.Add(a.period)))
		a.granted.add(now, min(g.Tokens, a.tokens.Add(g.Tokens)), a.period)
	}
}
