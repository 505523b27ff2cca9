package invoker

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/strategy"
)

// The adaptive balancer compares its first draw with this many others.
const alternatives = 2

// A choice is the provider for one attempt.
type choice struct {
	*seat
	route *route
	slot  int32      // a hash's, plus one
	probe guard.Pass // set if this attempt decides whether an ejected provider returns
}

// standard is how particular a pick is. Each admits what the one before does.
type standard uint8

const (
	healthyOnly standard = iota // healthy, and not yet tried by this call
	untried
	anyone
)

func (s *seat) suits(c *Call, at standard) bool {
	if s.link == nil || !s.link.Usable() {
		return false
	}
	return at == anyone || !slices.Contains(c.tried, s.lane) && (at == untried || s.healthy())
}

// pick chooses a provider, lowering its standard as far as lowest. Only a hash can choose one that
// is not connected yet.
func (m *Method) pick(c *Call, p *plan, r *route, lowest standard) (choice, bool) {
	for at := healthyOnly; at <= lowest; at++ {
		var chosen choice
		if p.policy.Balance == strategy.Hash {
			slot := m.hashKey(c, p)
			chosen = r.ring.pick(c, r.matching, slot, at)
			chosen.slot = int32(slot) + 1
		} else {
			chosen = m.pickByZone(c, p, r, at)
		}
		if chosen.seat != nil {
			chosen.route = r
			return chosen, true
		}
	}
	return choice{}, false
}

// pickByZone stays in the consumer's zone while the provider chosen there is healthy and has room.
func (m *Method) pickByZone(c *Call, p *plan, r *route, at standard) choice {
	near := m.pickFrom(c, p, &r.near, at)
	if len(r.far.seats) == 0 || near.probe.Probe() {
		return near
	}
	if near.seat != nil && !near.refusing(c.now) && !near.backedUp(c.now, m.usualLatency()) {
		return near
	}
	if far := m.pickFrom(c, p, &r.far, at); far.seat != nil {
		return far
	}
	return near
}

func (m *Method) pickFrom(c *Call, p *plan, g *group, at standard) choice {
	n := len(g.seats)
	if n == 0 {
		return choice{}
	}
	adaptive := p.policy.Balance == strategy.Adaptive && n > 1
	if adaptive {
		if s := g.burst.join(c, m.usualLatency()); s != nil {
			return choice{seat: s}
		}
	}
	// Drawing again, rather than taking a neighbour, spreads an unfit provider's share evenly.
	const draws = 3
	i := 0
	for try := range draws + n {
		if try < draws {
			i = m.draw(p, g)
		} else {
			i = (i + 1) % n
		}
		s := g.seats[i]
		if !s.suits(c, at) {
			if pass, ok := s.tryProbe(c); ok {
				return choice{seat: s, probe: pass}
			}
			continue
		}
		if try < draws && !s.health.takesTurn(c.now) {
			continue
		}
		if adaptive {
			s = m.leastLoaded(c, g, i, at)
			g.burst.begin(c, s)
		}
		return choice{seat: s}
	}
	return choice{}
}

// draw gives each seat turns in proportion to its weight.
func (m *Method) draw(p *plan, g *group) int {
	switch {
	case len(g.seats) == 1:
		return 0
	case p.policy.Balance != strategy.RoundRobin:
		return g.at(rand.Float64())
	case g.upTo == nil:
		return int(m.turn.Add(1) % uint64(len(g.seats)))
	default: // steps of the golden ratio cover the weights evenly, without runs
		return g.at(math.Ldexp(float64(m.turn.Add(1)*0x9e3779b97f4a7c15>>11), -53))
	}
}

// leastLoaded moves the call from the drawn seat only to one that would still be no more loaded
// with it. So equal providers keep equal shares, and weights hold when there is no load.
func (m *Method) leastLoaded(c *Call, g *group, drawn int, at standard) *seat {
	usual, n := m.usualLatency(), len(g.seats)
	best := g.seats[drawn]
	lightest := (best.load(c.now, usual) - 1) / best.weight
	from := rand.IntN(n - 1)
	for k := 0; k < min(alternatives, n-1) && lightest > 0; k++ {
		s := g.seats[(drawn+1+(from+k)%(n-1))%n]
		load := s.load(c.now, usual)
		if load/s.weight <= lightest && s.suits(c, at) && s.mayAttract(c.now) {
			best, lightest = s, (load-1)/s.weight
		}
	}
	return best
}
