package histogram

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestQuantilesMatchSortedValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var h, other Histogram
	values := make([]time.Duration, 10_000)
	for i := range values {
		values[i] = time.Duration(math.Exp(26 * random.Float64()))
		[]*Histogram{&h, &other}[i%2].Record(values[i])
	}
	h.Merge(&other)
	slices.Sort(values)
	for _, q := range []float64{0.0625, 0.25, 0.5, 0.99, 1} {
		got, want := h.Quantile(q), values[int(math.Ceil(q*float64(len(values))))-1]
		if math.Abs(float64(got-want)) > 0.008*float64(want) {
			t.Errorf("quantile %v: got %v, want %v", q, got, want)
		}
	}
}
