package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unique"
)

const (
	maxGroups = 8
	// SplitByInstance is the Split that gives each process its own group. The other sort is "tag:NAME".
	SplitByInstance = "instance"
)

// Scope narrows a resource's chart to one process, or splits it.
type Scope struct{ Instance, Split string }

// Chart holds a value for each second from Start.
type Chart struct {
	Start  int64    `json:"start"`
	Groups []Series `json:"groups"`
}

// Series is the calls of some processes. Latencies are in milliseconds, and null for a second with no call.
type Series struct {
	Name     string     `json:"name"`
	Passed   []int64    `json:"passed"`
	Refused  []int64    `json:"refused"`
	Failed   []int64    `json:"failed"`
	Degraded []int64    `json:"degraded"`
	P50      []*float64 `json:"p50"`
	P99      []*float64 `json:"p99"`
}

func (s *Series) append(p *point) {
	s.Passed, s.Refused = append(s.Passed, p.passed), append(s.Refused, p.refused)
	s.Failed, s.Degraded = append(s.Failed, p.failed), append(s.Degraded, p.degraded)
	s.P50, s.P99 = append(s.P50, p.quantile(0.5)), append(s.P99, p.quantile(0.99))
}

func (p *point) quantile(q float64) *float64 {
	if len(p.latency.Counts) == 0 {
		return nil
	}
	return new(float64(p.latency.Quantile(q).Round(100*time.Nanosecond)) / float64(time.Millisecond))
}

// charted leaves out the seconds of which the console knows nothing, so that they do not look like an outage.
func (f *Fleet) charted(floor int64) span {
	s := lastSeconds(keptSeconds)
	s.first = min(max(s.first, floor, f.earliest), s.last-1)
	return s
}

// Traffic charts all the calls of an App, or of every App. Latencies of unlike resources are not worth mixing.
func (f *Fleet) Traffic(app string) Chart {
	f.mu.RLock()
	defer f.mu.RUnlock()
	s := f.charted(f.byResource.floor)
	var series Series
	for unix := s.first; unix <= s.last; unix++ {
		var total point
		for key, p := range f.byResource.seconds[unix] {
			if app == "" || key.Value().App == app {
				total.addCounts(p)
			}
		}
		series.append(&total)
	}
	return Chart{s.first, []Series{series}}
}

// Chart charts one resource.
func (f *Fleet) Chart(resource Key, scope Scope) Chart {
	f.mu.RLock()
	defer f.mu.RUnlock()
	key := unique.Make(resource)
	if scope == (Scope{}) {
		s := f.charted(f.byResource.floor)
		return Chart{s.first, []Series{f.byResource.series("", s, key)}}
	}
	s := f.charted(f.byProcess.floor)
	groups := map[string][]processKey{}
	for _, p := range f.processes {
		if p.App == resource.App && (scope.Instance == "" || scope.Instance == p.ID) {
			groups[scope.group(p)] = append(groups[scope.group(p)], processKey{key, p})
		}
	}
	if len(groups) > maxGroups {
		f.foldSmallest(groups)
	}
	chart := Chart{Start: s.first}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		chart.Groups = append(chart.Groups, f.byProcess.series(name, s, groups[name]...))
	}
	return chart
}

func (s Scope) group(p *process) string {
	if tag, ok := strings.CutPrefix(s.Split, "tag:"); ok {
		return cmp.Or(p.tags()[tag], "(untagged)")
	}
	if s.Split == SplitByInstance {
		// One process may hold several guards of an App.
		return p.name() + " " + p.Addr[strings.LastIndex(p.Addr, ":"):]
	}
	return ""
}

// foldSmallest keeps apart the groups with the most trouble, then the most calls.
func (f *Fleet) foldSmallest(groups map[string][]processKey) {
	totals, recent := map[string]*point{}, lastSeconds(recentSeconds)
	for name, keys := range groups {
		for _, key := range keys {
			entry(totals, name).addCounts(new(f.byProcess.sum(recent, key)))
		}
	}
	names := slices.SortedFunc(maps.Keys(groups), func(a, b string) int { return cmp.Or(worse(totals[a], totals[b]), cmp.Compare(a, b)) })
	var rest []processKey
	for _, name := range names[maxGroups-1:] {
		rest = append(rest, groups[name]...)
		delete(groups, name)
	}
	groups["(the rest)"] = append(groups["(the rest)"], rest...)
}

func (t *timeline[K]) series(name string, s span, keys ...K) Series {
	series := Series{Name: name}
	for unix := s.first; unix <= s.last; unix++ {
		var total point
		for _, key := range keys {
			if p := t.seconds[unix][key]; p != nil {
				total.add(p)
			}
		}
		series.append(&total)
	}
	return series
}
