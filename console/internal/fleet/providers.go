package fleet

import (
	"cmp"
	"slices"
	"time"
)

// Provider is an RPC provider in the registry, as its consumers see it.
type Provider struct {
	App      string            `json:"app"`
	Addr     string            `json:"addr"`
	Services []string          `json:"services"`
	Tags     map[string]string `json:"tags"`
	Zone     string            `json:"zone"`
	// Health is the worst that any consumer says, or "registered" if none that reports has called it.
	Health    string  `json:"health"`
	Reason    string  `json:"reason"`
	Agreeing  int     `json:"agreeing"`
	Consumers int     `json:"consumers"`
	Latency   float64 `json:"latency"` // the slowest method's, in milliseconds
}

func healthRank(health string) int {
	return slices.Index([]string{"registered", "healthy", "returning", "ejected", "silent", "down"}, health)
}

func (p *Provider) unwell() bool { return healthRank(p.Health) >= healthRank("ejected") }

// Providers lists every provider, by App and address.
func (f *Fleet) Providers() []Provider {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.describeProviders()
}

func (f *Fleet) describeProviders() []Provider {
	out, byAddr := make([]Provider, len(f.providers)), map[string]*Provider{}
	for i, inst := range f.providers {
		out[i] = Provider{App: inst.App, Addr: inst.Addr, Services: inst.Services, Tags: inst.Tags, Zone: inst.Zone, Health: "registered"}
		byAddr[inst.Addr] = &out[i]
	}
	for _, consumer := range f.reporting("") {
		worst := map[*Provider]string{}
		for _, method := range consumer.methods {
			for _, seen := range method.Providers {
				if p := byAddr[seen.Addr]; p != nil {
					p.Latency = max(p.Latency, float64(seen.Latency)/float64(time.Millisecond))
					p.Reason = cmp.Or(p.Reason, clip(seen.Reason))
					if healthRank(seen.Health) > healthRank(worst[p]) {
						worst[p] = seen.Health
					}
				}
			}
		}
		for p, health := range worst {
			p.Consumers++
			if healthRank(health) > healthRank(p.Health) {
				p.Health, p.Agreeing = health, 0
			}
			if health == p.Health {
				p.Agreeing++
			}
		}
	}
	slices.SortFunc(out, func(a, b Provider) int { return cmp.Or(cmp.Compare(a.App, b.App), cmp.Compare(a.Addr, b.Addr)) })
	return out
}
