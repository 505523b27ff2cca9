package invoker

import (
	"context"
	"errors"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

// errOutrun is why an attempt is cancelled when the hedge that started after it has answered.
var errOutrun = errors.New("another provider answered first")

func (p *plan) hedges() bool { return p.policy.Hedge > 0 || p.policy.HedgeAuto }

func (m *Method) hedgeDelay(p *plan) time.Duration {
	if !p.policy.HedgeAuto {
		return p.policy.Hedge
	}
	usual := m.usualLatency()
	if usual == 0 {
		return p.policy.Timeout / 20
	}
	return 3*usual + 2*time.Millisecond
}

func (r *result) settles() bool { return r.err == nil || treat(r.err).answer }

// hedge makes an attempt and, if it takes long, races a second provider against it. Both have ended
// when it returns. It gives the better result, and the other if there were two.
func (m *Method) hedge(ctx context.Context, c *Call, p *plan, first choice) (better, other *result) {
	race, finish := context.WithCancelCause(ctx)
	defer finish(nil)
	// While the first attempt runs, c is only read; so the rival works on a copy.
	rivalCall := *c
	rival := make(chan *result, 1)
	timer := time.AfterFunc(m.hedgeDelay(p), func() {
		defer close(rival)
		c := &rivalCall
		c.tried, c.now, c.begun = append(c.tried[:len(c.tried):len(c.tried)], first.lane), clock.Now(), 0
		second, ok := m.pick(c, p, first.route, healthyOnly)
		if !ok || second.link == nil || race.Err() != nil || first.healthy() && !m.service.budget.Spend(c.now) {
			return
		}
		r := m.attempt(race, c, new(Attempt), p, &second)
		if r.settles() {
			finish(errOutrun)
		}
		rival <- r
	})
	r := m.attempt(race, c, &c.attempt, p, &first)
	if timer.Stop() {
		return r, nil
	}
	if r.settles() {
		finish(nil)
	}
	other = <-rival
	if other == nil {
		return r, nil
	}
	if r.settles() || !other.settles() && r.ended >= other.ended {
		other.reply.Release()
		return r, other
	}
	return other, r
}
