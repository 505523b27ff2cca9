package main

import (
	"slices"
	"testing"
	"time"
)

func TestKilledTargets(t *testing.T) {
	const gone = time.Millisecond
	for name, c := range map[string]struct {
		call call
		met  []bool // only those in flight failed; none ran twice
	}{
		"running on the victim":    {call{err: errInjected, ranOn: []int{victim}}, []bool{true, true}},
		"on its way to the victim": {call{err: errInjected}, []bool{true, true}},
		"begun after it had gone":  {call{err: errInjected, began: 2 * gone}, []bool{false, true}},
		"failed elsewhere":         {call{err: errInjected, ranOn: []int{1}}, []bool{false, true}},
		"repeated elsewhere":       {call{answeredBy: 1, ranOn: []int{victim, 1}}, []bool{true, false}},
	} {
		var met []bool
		for _, target := range judgeKilled(&trial{mark: gone, after: []call{c.call}}).targets {
			met = append(met, target.met)
		}
		if !slices.Equal(met, c.met) {
			t.Errorf("%s: got %v, want %v", name, met, c.met)
		}
	}
}
