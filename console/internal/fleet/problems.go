package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seawall/seawall/guard"
)

const (
	// Below this share of its calls, a resource's failures or refusals are noise.
	notableShare = 0.02
	maxAlike     = 2
)

// Problem is something that is wrong now.
type Problem struct {
	Key           // as much of it as applies
	Severe bool   `json:"severe"`
	What   string `json:"what"` // one word: failing, breaker, provider, rejected, silent, forced, degraded or refusing
	Detail string `json:"detail"`
	weight int64
}

func (p Problem) rank() int {
	return slices.Index([]string{"rejected", "failing", "breaker", "provider", "silent", "forced", "degraded", "refusing"}, p.What)
}

// Problems lists what is wrong, the worst first.
func (f *Fleet) Problems() []Problem {
	f.mu.RLock()
	defer f.mu.RUnlock()
	counts := f.countsWithin(lastSeconds(rateSeconds))
	breakers := f.breakerProblems(counts)
	all := slices.Concat(breakers, trafficProblems(counts, breakers), f.providerProblems(), f.processProblems())
	slices.SortFunc(all, func(a, b Problem) int {
		return cmp.Or(a.rank()-b.rank(), larger(a.weight, b.weight), compareKeys(a.Key, b.Key), cmp.Compare(a.Detail, b.Detail))
	})
	// A hundred alike must not push every other sort of trouble off the screen.
	var leading, rest []Problem
	alike := map[[2]string]int{}
	for _, p := range all {
		sort := [2]string{p.What, p.App}
		if alike[sort]++; alike[sort] <= maxAlike {
			leading = append(leading, p)
		} else {
			rest = append(rest, p)
		}
	}
	return append(leading, rest...)
}

func percent(part, whole int64) string {
	return fmt.Sprintf("%.0f%%", 100*min(1, float64(part)/float64(max(1, whole))))
}

func perSecond(n int64) string {
	if n < 10*rateSeconds {
		return fmt.Sprintf("%.1f/s", float64(n)/rateSeconds)
	}
	return fmt.Sprintf("%d/s", n/rateSeconds)
}

// trafficProblems skips a resource whose breaker already explains it.
func trafficProblems(counts map[resourceKey]*point, breakers []Problem) (out []Problem) {
	explained := map[Key]bool{}
	for _, b := range breakers {
		explained[b.Key] = true
	}
	for key, p := range counts {
		notable := func(n int64) bool { return n > 0 && float64(n) >= notableShare*float64(p.calls()) }
		add := func(what string, n int64, outcome string) {
			detail := fmt.Sprintf("%s of calls %s (%s)", percent(n, p.calls()), outcome, perSecond(n))
			out = append(out, Problem{key.Value(), what == "failing", what, detail, n})
		}
		switch {
		case explained[key.Value()]:
		case notable(p.failed - p.degraded):
			add("failing", p.failed, "fail")
		case notable(p.degraded):
			add("degraded", p.degraded, "get a fallback")
		case notable(p.refused):
			add("refusing", p.refused, "are refused")
		}
	}
	return out
}

func (f *Fleet) breakerProblems(counts map[resourceKey]*point) (out []Problem) {
	// A breaker does not say what kind of resource it guards, but the refusals do.
	busiest := map[BreakerKey]resourceKey{}
	for key, p := range counts {
		name := BreakerKey{App: key.Value().App, Resource: key.Value().Resource}
		if other, ok := busiest[name]; !ok || p.refused > counts[other].refused {
			busiest[name] = key
		}
	}
	for _, b := range f.breakers("") {
		p := Problem{Key: Key{App: b.App, Resource: b.Resource}}
		switch forced := b.States["forced-open"]; {
		case b.tripped() > 0:
			p.Severe, p.What, p.Detail = true, "breaker", "Open on "+someOf(b.tripped(), b.processes(), "instance")
		case forced > 0:
			p.What, p.Detail = "forced", "Downgrade forced on "+someOf(forced, b.processes(), "instance")
		default:
			continue
		}
		if key, ok := busiest[BreakerKey{App: b.App, Resource: b.Resource}]; ok {
			c := counts[key]
			p.Key, p.weight = key.Value(), c.refused
			if c.degraded > 0 {
				p.Detail += "; a fallback answers " + perSecond(c.degraded)
			} else if c.refused > 0 {
				p.Detail += "; " + perSecond(c.refused) + " are refused, with no fallback"
			}
		} else if b.Rule == "" {
			p.Kind = guard.RPCClient.String()
		}
		out = append(out, p)
	}
	return out
}

func someOf(n, all int, noun string) string {
	if all == 1 {
		return "its one " + noun
	}
	return fmt.Sprintf("%d of %d %ss", n, all, noun)
}

func (f *Fleet) providerProblems() (out []Problem) {
	for _, p := range f.describeProviders() {
		if p.unwell() {
			detail := fmt.Sprintf("%s is %s, for %s", p.Addr, p.Health, someOf(p.Agreeing, p.Consumers, "consumer"))
			out = append(out, Problem{Key: Key{App: p.App}, Severe: true, What: "provider", Detail: detail})
		}
	}
	return out
}

func (f *Fleet) processProblems() (out []Problem) {
	apps := map[string][]Process{}
	for _, p := range f.listed("") {
		apps[p.App] = append(apps[p.App], p.describe())
	}
	for app, all := range apps {
		silent := slices.DeleteFunc(slices.Clone(all), func(p Process) bool { return p.Silence == "" })
		if len(silent) > 0 {
			detail := fmt.Sprintf("No report from %s: %s", someOf(len(silent), len(all), "instance"), silent[0].Silence)
			out = append(out, Problem{Key: Key{App: app}, What: "silent", Detail: detail})
		}
		rejecting := slices.DeleteFunc(slices.Clone(all), func(p Process) bool { return p.Document.Rejected == 0 })
		if len(rejecting) > 0 {
			doc := rejecting[0].Document
			detail := fmt.Sprintf("Version %d of the rules is ignored by %s: %s", doc.Rejected, someOf(len(rejecting), len(all), "instance"), clip(doc.Reason))
			out = append(out, Problem{Key: Key{App: app}, Severe: true, What: "rejected", Detail: detail})
		}
	}
	return out
}
