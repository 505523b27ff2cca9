package fleet

import (
	"cmp"
	"maps"
	"slices"
	"unique"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/strategy"
)

const (
	heatColumns = 40
	heatStep    = 3 // seconds a column
	heatRows    = 12
	maxHeatMaps = 20
	// A guard reports at least this many values of a rule, if it has seen as many.
	reportedValues = 10
	countedSeconds = 30
)

type hotKey struct{ app, rule, resource, value string }

// addHeat turns a guard's counts, which cover its last 30 to 60 seconds, into the last second's: their growth since
// the report before. When old counts have just dropped out, the growth before stands in.
func (f *Fleet) addHeat(p *process, stats *guard.Snapshot) {
	if stats.Until-p.cursor > countedSeconds {
		return // there is no report before, or none to compare with
	}
	before := map[string][]guard.HotValue{}
	for _, rule := range p.hot {
		before[rule.Rule] = rule.Values
	}
	growth := map[hotKey]point{}
	for _, rule := range stats.Hot {
		old := before[rule.Rule]
		for _, v := range rule.Values {
			key := hotKey{p.App, clip(rule.Rule), clip(rule.Resource), clip(v.Value)}
			grown := point{passed: v.Passed, refused: v.Refused}
			if i := slices.IndexFunc(old, func(o guard.HotValue) bool { return o.Value == v.Value }); i >= 0 {
				grown = point{passed: v.Passed - old[i].Passed, refused: v.Refused - old[i].Refused}
			} else if len(old) >= reportedValues {
				continue // it may have been there all along, just below the leaders
			}
			if grown.passed < 0 || grown.refused < 0 {
				grown = p.growth[key]
			}
			if growth[key] = grown; grown.calls() > 0 {
				f.byValue.add(stats.Until-1+p.skew, unique.Make(key), &grown)
			}
		}
	}
	p.growth = growth
}

// HeatMap shows the busiest values of one rule over time.
type HeatMap struct {
	Rule     string    `json:"rule"`
	Resource string    `json:"resource"`
	Start    int64     `json:"start"`
	Step     int       `json:"step"`
	Rows     []HeatRow `json:"rows"`
}

// HeatRow is one value's calls in each column.
type HeatRow struct {
	Value   string             `json:"value"`
	Passed  [heatColumns]int64 `json:"passed"`
	Refused [heatColumns]int64 `json:"refused"`
	total   point
}

// HeatMaps returns a map for each of an App's rules that count by value. A resource that is not "" narrows them.
func (f *Fleet) HeatMaps(app, resource string) (out []HeatMap) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	last := lastSeconds(1).last
	start := (last/heatStep - heatColumns + 1) * heatStep
	rows := map[unique.Handle[hotKey]]*HeatRow{}
	for column := range int64(heatColumns) {
		first := start + column*heatStep
		for key, p := range f.byValue.within(span{first, min(last, first+heatStep-1)}) {
			if key.Value().app == app {
				row := entry(rows, key)
				row.Passed[column] += p.passed
				row.Refused[column] += p.refused
				row.total.addCounts(p)
			}
		}
	}
	byRule := map[string]*HeatMap{}
	for handle, row := range rows {
		key := handle.Value()
		m := entry(byRule, key.rule)
		row.Value = key.value
		*m = HeatMap{key.rule, key.resource, start, heatStep, append(m.Rows, *row)}
	}
	for _, rule := range slices.Sorted(maps.Keys(byRule)) {
		m := byRule[rule]
		if len(out) == maxHeatMaps || resource != "" && !strategy.NewPattern(m.Resource).Matches(resource) {
			continue
		}
		slices.SortFunc(m.Rows, func(a, b HeatRow) int {
			return cmp.Or(cmp.Compare(b.total.calls(), a.total.calls()), cmp.Compare(a.Value, b.Value))
		})
		m.Rows = m.Rows[:min(len(m.Rows), heatRows)]
		out = append(out, *m)
	}
	return out
}
