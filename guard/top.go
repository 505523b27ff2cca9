package guard

import (
	"cmp"
	"slices"

	"github.com/seawall/seawall/guard/internal/hot"
	"github.com/seawall/seawall/internal/clock"
)

const topValues = 10

func hotStats(set *ruleSet, now clock.Time) (stats []HotStats) {
	for i := 0; i < len(set.clauses); {
		// A rule's clauses are neighbours.
		first, end := set.clauses[i], i+1
		for end < len(set.clauses) && set.clauses[end].rule == first.rule {
			end++
		}
		if first.perCall() {
			if values := topOf(set.clauses[i:end], now); len(values) > 0 {
				stats = append(stats, HotStats{Rule: first.id, Resource: first.rule.Resource, Values: values})
			}
		}
		i = end
	}
	return stats
}

// topOf sums each value's counts over the rule's resources, and keeps the leaders.
func topOf(clauses []*clause, now clock.Time) []HotValue {
	var values []HotValue
	index := map[string]int{}
	for n, c := range clauses {
		c.state.gates.Each(now, func(e *hot.Content[gate], passed, refused int64) {
			if n > 0 {
				passed = 0 // a call that passed did so at every clause
			}
			if passed+refused == 0 {
				return
			}
			i, ok := index[e.Label]
			if !ok {
				i, index[e.Label] = len(values), len(values)
				values = append(values, HotValue{Value: e.Label})
			}
			values[i].Passed += passed
			values[i].Refused += refused
		})
	}
	top := slices.Concat(
		leaders(values, func(v HotValue) int64 { return v.Passed }),
		leaders(values, func(v HotValue) int64 { return v.Refused }))
	slices.SortFunc(top, func(a, b HotValue) int {
		return cmp.Or(cmp.Compare(b.Passed+b.Refused, a.Passed+a.Refused), cmp.Compare(a.Value, b.Value))
	})
	return slices.Compact(top)
}

func leaders(values []HotValue, score func(HotValue) int64) (top []HotValue) {
	for _, v := range values {
		at := len(top)
		for at > 0 && score(top[at-1]) < score(v) {
			at--
		}
		if at < topValues && score(v) > 0 {
			top = slices.Insert(top[:min(len(top), topValues-1)], at, v)
		}
	}
	return top
}
