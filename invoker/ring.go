package invoker

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/seawall/seawall/internal/codec"
)

// ring is consistent hashing by rendezvous: a key falls in one of 65,536 slots, and a slot belongs
// to the provider that bids highest for it. Every consumer agrees, and a provider that comes or
// goes moves only its own slots. In a large fleet each slot's winner is remembered.
type ring struct {
	once    sync.Once
	winners *[1 << 16]atomic.Int32 // index in the seats, plus one
}

func (m *Method) hashKey(c *Call, p *plan) uint16 {
	arg, _ := codec.Argument(c.Args.B, p.policy.HashArg)
	var room [64]byte
	if canonical, err := codec.Canonical(room[:0], arg); err == nil {
		arg = canonical
	}
	return uint16(xxhash.Sum64(arg))
}

func (r *ring) pick(c *Call, seats []*seat, slot uint16, at standard) choice {
	if len(seats) == 0 {
		return choice{}
	}
	fit := func(s *seat) bool { return s.suits(c, at) || s.link == nil && s.err == nil && !s.dialStalled(c.now) }
	owner := seats[r.owner(seats, slot)]
	if fit(owner) {
		return choice{seat: owner}
	}
	if pass, ok := owner.tryProbe(c); ok {
		return choice{seat: owner, probe: pass}
	}
	if i := highestBidder(seats, slot, fit); i >= 0 {
		return choice{seat: seats[i]}
	}
	return choice{}
}

func (r *ring) owner(seats []*seat, slot uint16) int {
	everyone := func(*seat) bool { return true }
	if len(seats) <= subsetSize {
		return highestBidder(seats, slot, everyone)
	}
	r.once.Do(func() { r.winners = new([1 << 16]atomic.Int32) })
	winner := &r.winners[slot]
	if winner.Load() == 0 {
		winner.Store(int32(highestBidder(seats, slot, everyone) + 1))
	}
	return int(winner.Load()) - 1
}

func highestBidder(seats []*seat, slot uint16, fit func(*seat) bool) int {
	best, highest := -1, math.Inf(-1)
	for i, s := range seats {
		x := (s.member.hash ^ uint64(slot)*0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>32) * 0x94d049bb133111eb
		u := (float64(x>>11) + 0.5) / (1 << 53)
		if (u-1)/s.weight <= highest { // the logarithm is no greater, and is costly
			continue
		}
		if bid := math.Log(u) / s.weight; bid > highest && fit(s) {
			best, highest = i, bid
		}
	}
	return best
}
