package fleet

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unique"
)

const (
	sparkPoints = 30
	headroom    = 1.25
)

// Rates are calls a second, over the last few seconds.
type Rates struct {
	Passed      float64 `json:"passed"`
	Refused     float64 `json:"refused"`
	Failed      float64 `json:"failed"`
	Degraded    float64 `json:"degraded"`
	WouldRefuse float64 `json:"wouldRefuse"`
}

func (p *point) rates() Rates {
	rate := func(n int64) float64 { return float64(n) / rateSeconds }
	return Rates{rate(p.passed), rate(p.refused), rate(p.failed), rate(p.degraded), rate(p.wouldRefuse)}
}

// worse orders failures before refusals, and then by traffic.
func worse(a, b *point) int {
	return cmp.Or(larger(a.failed, b.failed), larger(a.refused, b.refused), larger(a.calls(), b.calls()))
}

// larger compares by powers of two, so that a list does not reshuffle every second.
func larger(a, b int64) int { return bits.Len64(uint64(b)) - bits.Len64(uint64(a)) }

// Resource is one line of a table of resources.
type Resource struct {
	Key
	Rates Rates    `json:"rates"`
	P50   *float64 `json:"p50"`
	P99   *float64 `json:"p99"`
	// These cover the last minute.
	Calls   [sparkPoints]int64 `json:"calls"`
	Refused [sparkPoints]int64 `json:"refused"`
	Failed  [sparkPoints]int64 `json:"failed"`
}

// Query picks resources. Every word of Text must occur in the App, the kind or the name.
type Query struct {
	App, Text string
	Name      string // exact, if not ""
	ByName    bool   // in place of the worst first
	Limit     int
}

func (q Query) matches(key Key) bool {
	all := strings.ToLower(key.App + " " + key.Kind + " " + key.Resource)
	for word := range strings.FieldsSeq(strings.ToLower(q.Text)) {
		if !strings.Contains(all, word) {
			return false
		}
	}
	return (q.App == "" || q.App == key.App) && (q.Name == "" || q.Name == key.Resource)
}

func (f *Fleet) countsWithin(s span) map[resourceKey]*point {
	totals := map[resourceKey]*point{}
	for key, p := range f.byResource.within(s) {
		entry(totals, key).addCounts(p)
	}
	return totals
}

// Resources returns the first of the resources that have had a call in the history kept, and how many match in all.
func (f *Fleet) Resources(q Query) (out []Resource, total int) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	now := f.countsWithin(lastSeconds(rateSeconds))
	for key := range f.byResource.within(lastSeconds(keptSeconds)) {
		entry(now, key)
	}
	maps.DeleteFunc(now, func(key resourceKey, _ *point) bool { return !q.matches(key.Value()) })
	keys := slices.SortedFunc(maps.Keys(now), func(a, b resourceKey) int {
		if order := worse(now[a], now[b]); order != 0 && !q.ByName {
			return order
		}
		return compareKeys(a.Value(), b.Value())
	})
	for _, key := range keys[:min(len(keys), q.Limit)] {
		out = append(out, f.resource(key))
	}
	return out, len(keys)
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.App, b.App), cmp.Compare(a.Kind, b.Kind))
}

func (f *Fleet) resource(key resourceKey) Resource {
	now := f.byResource.sum(lastSeconds(rateSeconds), key)
	r := Resource{Key: key.Value(), Rates: now.rates(), P50: now.quantile(0.5), P99: now.quantile(0.99)}
	recent := lastSeconds(recentSeconds)
	for i := range recent.length() {
		if p := f.byResource.seconds[recent.first+int64(i)][key]; p != nil {
			at := i * sparkPoints / recentSeconds
			r.Calls[at] += p.calls()
			r.Refused[at] += p.refused
			r.Failed[at] += p.failed
		}
	}
	return r
}

// Detail is what the page of one resource shows beside its charts.
type Detail struct {
	Resource
	Refusals map[string]Rates `json:"refusals"` // by rule
	Advice   *Advice          `json:"advice"`
}

// Advice is a concurrency limit for each process: the greater of Busy and Peak, plus a quarter.
type Advice struct {
	Busy  float64 `json:"busy"` // rate × latency
	Peak  int64   `json:"peak"`
	Limit int64   `json:"limit"`
}

// Detail describes one resource.
func (f *Fleet) Detail(resource Key) Detail {
	f.mu.RLock()
	defer f.mu.RUnlock()
	key := unique.Make(resource)
	d := Detail{Resource: f.resource(key), Refusals: f.refusals(func(k Key) bool { return k == resource })}
	if use := f.usage(key, lastSeconds(keptSeconds)); use.passed > 0 {
		d.Advice = &Advice{use.meanBusy, use.peak, int64(math.Ceil(max(1, use.meanBusy, float64(use.peak)) * headroom))}
	}
	return d
}

// Refusals says what each of an App's rules is refusing.
func (f *Fleet) Refusals(app string) map[string]Rates {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.refusals(func(k Key) bool { return k.App == app })
}

func (f *Fleet) refusals(wanted func(Key) bool) map[string]Rates {
	totals := map[string]*point{}
	for key, p := range f.byRule.within(lastSeconds(rateSeconds)) {
		if wanted(key.resource.Value()) {
			entry(totals, key.rule.Value()).addCounts(p)
		}
	}
	rates := map[string]Rates{}
	for rule, p := range totals {
		rates[rule] = p.rates()
	}
	return rates
}

// usage sums a resource's calls from its first in a span, so that one which has just begun is not taken for a quiet one.
type usage struct {
	point
	rate     float64 // calls a second, over all processes
	meanBusy float64 // in the busiest process
}

func (f *Fleet) usage(key resourceKey, s span) (u usage) {
	seconds := 0.0
	for unix := s.first; unix <= s.last; unix++ {
		if p := f.byResource.seconds[unix][key]; p != nil {
			u.add(p)
			u.meanBusy += p.busy
			seconds = max(seconds, float64(s.last-unix+1))
		}
	}
	u.rate, u.meanBusy = float64(u.calls())/max(1, seconds), u.meanBusy/max(1, seconds)
	return u
}
