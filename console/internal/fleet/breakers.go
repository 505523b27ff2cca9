package fleet

import (
	"cmp"
	"slices"

	"github.com/seawall/seawall/strategy"
)

// Breaker is one breaker across an App's processes.
type Breaker struct {
	BreakerKey
	States map[string]int `json:"states"` // how many processes have it in each
}

// BreakerKey names a rule's breaker, or with no Rule an RPC method's.
type BreakerKey struct {
	App      string `json:"app"`
	Resource string `json:"resource"`
	Rule     string `json:"rule"`
}

func (b *Breaker) tripped() int { return b.States["open"] + b.States["half-open"] }

func (b *Breaker) processes() (n int) {
	for _, count := range b.States {
		n += count
	}
	return n
}

// Breakers lists breakers, those that are not closed first. An app or a resource that is not "" narrows them.
func (f *Fleet) Breakers(app, resource string) []Breaker {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.DeleteFunc(f.breakers(app), func(b Breaker) bool {
		return resource != "" && b.Resource != resource && !strategy.NewPattern(b.Resource).Matches(resource)
	})
}

func (f *Fleet) breakers(app string) (out []Breaker) {
	all := map[BreakerKey]map[string]int{}
	for _, p := range f.reporting(app) {
		states := map[BreakerKey]string{}
		for _, b := range p.breakers {
			states[BreakerKey{p.App, b.Resource, b.Rule}] = b.State
		}
		// A client knows more than its guard does: that a breaker is held open, for one.
		for _, m := range p.methods {
			states[BreakerKey{p.App, m.Name, ""}] = m.Breaker
		}
		for key, state := range states {
			if all[key] == nil {
				all[key] = map[string]int{}
			}
			all[key][state]++
		}
	}
	for key, states := range all {
		out = append(out, Breaker{key, states})
	}
	slices.SortFunc(out, func(a, b Breaker) int {
		return cmp.Or(cmp.Compare(b.processes()-b.States["closed"], a.processes()-a.States["closed"]),
			cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.App, b.App), cmp.Compare(a.Rule, b.Rule))
	})
	return out
}
