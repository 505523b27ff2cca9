package invoker

import (
	"context"
	"errors"
	"time"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/clock"
	"github.com/seawall/seawall/internal/retry"
	"github.com/seawall/seawall/internal/wire"
	"github.com/seawall/seawall/status"
)

// result is how one attempt ended.
type result struct {
	choice
	addr   string
	reply  *wire.Buffer
	stream *wire.ClientStream
	err    error
	ended  clock.Time
}

// failover makes attempts until one has a result, or the policy allows no more.
func (m *Method) failover(ctx context.Context, c *Call, p *plan) (got result, failed *failure) {
	loop := retry.Loop{Extra: p.policy.Failover, Min: p.policy.Backoff.Min, Max: p.policy.Backoff.Max, Budget: &m.service.budget}
	verdict, unsent := retry.Stop, 0
	loop.Run(ctx, func() retry.Verdict {
		if failed != nil {
			c.now = clock.Now()
		}
		target, latest, err := m.choose(ctx, c)
		if p, verdict = latest, retry.Stop; err != nil {
			// Nobody else can be asked, but after a backoff somebody may have come.
			if failed = m.add(failed, "", err); loop.Min > 0 && failed.fallback {
				verdict = retry.AgainFree
			}
			return verdict
		}
		if failed != nil && failed.mayHaveRun && !p.policy.Idempotent {
			return verdict // a provider that has just joined does not state it
		}
		var lost *result
		if p.hedges() {
			got, lost = m.hedge(ctx, c, p, target)
		} else {
			got = m.attempt(ctx, c, &c.attempt, p, target, c.now)
		}
		for _, r := range [...]*result{lost, &got} {
			if r == nil {
				continue
			}
			c.Report.Attempts++
			c.tried, c.now, c.begun = append(c.tried, r.lane), max(c.now, r.ended), 0
			if got.err != nil {
				failed = m.add(failed, r.addr, r.err)
			}
		}
		if got.err == nil {
			failed = nil
			return verdict
		}
		if verdict = m.next(c, p, &got, failed); verdict == retry.Redo {
			if unsent++; unsent > subsetSize {
				verdict = retry.Stop
			}
		}
		return verdict
	})
	if failed != nil {
		m.conclude(ctx, c, failed, verdict)
	}
	return got, failed
}

// next decides what follows a failed attempt.
func (m *Method) next(c *Call, p *plan, r *result, f *failure) retry.Verdict {
	switch notRun := status.NotRun(r.err); {
	case f.again == retry.Stop || c.now >= c.deadline || f.mayHaveRun && !p.policy.Idempotent:
		return retry.Stop
	case f.again == retry.Redo:
		if r.link.Usable() && r.route.exhausted(c) {
			return retry.Stop
		}
		return retry.Redo
	case !p.policy.Retries(r.err):
		return retry.Stop
	case notRun && p.policy.Backoff.Min == 0 && r.route.exhausted(c):
		return retry.Stop // asking an overloaded provider again at once only adds to its load
	case !r.healthy() && r.route.hasHealthy(c):
		return retry.AgainFree // leaving one bad provider is no storm of retries
	default:
		return f.again
	}
}

// conclude accounts for what the last step alone does not show.
func (m *Method) conclude(ctx context.Context, c *Call, f *failure, verdict retry.Verdict) {
	if verdict != retry.Stop && ctx.Err() != nil {
		c.now = clock.Now()
		m.add(f, "", wire.Interrupted(ctx))
	}
	if f.counts == guard.Ignored && f.fallback && f.mayHaveRun {
		f.counts = guard.Failure // a refusal at the end does not excuse the failure before it
	}
}

// attempt sends the call to one provider and records how the provider did. It only reads c.
func (m *Method) attempt(ctx context.Context, c *Call, a *wire.Attempt, p *plan, target choice, now clock.Time) (r result) {
	began := now
	if c.begun != 0 {
		began = c.begun
	}
	*a = wire.Attempt{
		Method: target.index, Metadata: c.Metadata, Args: c.Args,
		Now: now, Timeout: began.Add(p.policy.Timeout), Deadline: c.deadline,
	}
	r = result{choice: target, addr: target.member.Addr, err: context.Canceled}
	target.start(now)
	defer func() {
		r.ended = clock.Now()
		m.observe(ctx, &r, r.ended.Sub(now))
	}()
	if m.service.config.Around == nil || m.spec.BuiltIn {
		r.reply, r.stream, r.err = m.send(ctx, a, target.link)
	} else {
		r.reply, r.stream, r.err = m.sendAround(ctx, a, target)
	}
	return r
}

func (m *Method) send(ctx context.Context, a *wire.Attempt, link Link) (reply *wire.Buffer, stream *wire.ClientStream, _ error) {
	var fault *wire.Fault
	if m.spec.Form == 0 {
		reply, fault = link.Call(ctx, a)
	} else {
		stream, fault = link.Open(ctx, a, m.spec.Form == FromProvider)
	}
	if fault != nil {
		return nil, nil, fault
	}
	return reply, stream, nil
}

// sendAround lets the hook watch an attempt or refuse it, but not repeat it or change its outcome.
func (m *Method) sendAround(ctx context.Context, a *wire.Attempt, target choice) (reply *wire.Buffer, stream *wire.ClientStream, err error) {
	sent := false
	refusal := m.service.config.Around(ctx, m.spec.Name, target.member.Addr, func(_ context.Context, metadata wire.Metadata) error {
		if !sent {
			sent, a.Metadata = true, metadata
			reply, stream, err = m.send(ctx, a, target.link)
		}
		return err
	})
	if !sent {
		if refusal == nil {
			refusal = errors.New("an attempt interceptor did not call next")
		}
		err = wire.Faultf(wire.BadRequest, status.CodeOf(refusal), "%w", refusal)
	}
	return reply, stream, err
}

func (m *Method) usualLatency() time.Duration { return time.Duration(m.typical.Load()) }
