package wire

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestATableActsAsAMap(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		stride := uint64(1) << (seed % 20) // the wider, the more ids share a slot
		var got table[int]
		want := map[uint64]*int{}
		for step := range 1000 {
			id := r.Uint64N(200) * stride
			if got.get(id) != want[id] {
				t.Fatalf("seed %d, step %d: got the wrong call", seed, step)
			}
			if want[id] == nil && r.IntN(3) > 0 {
				want[id] = new(step)
				got.add(id, want[id])
			} else if got.remove(id) == want[id] {
				delete(want, id)
			} else {
				t.Fatalf("seed %d, step %d: removed the wrong call", seed, step)
			}
		}
		if got.len != len(want) || !maps.Equal(maps.Collect(got.all()), want) {
			t.Fatalf("seed %d: it holds %d calls, want %d", seed, got.len, len(want))
		}
	}
}
