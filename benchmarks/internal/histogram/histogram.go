// Package histogram records latencies without allocating.
package histogram

import (
	"math"
	"math/bits"
	"sync/atomic"
	"time"
)

// Each doubling has 2^precision buckets, so a quantile is within 0.8% of the truth.
const (
	precision = 6
	widest    = 40 // bits of nanoseconds: 18 minutes
)

// Histogram is safe for concurrent use. The zero value is empty.
type Histogram struct {
	counts [(widest - precision + 1) << precision]atomic.Uint32
}

// Record adds one latency.
func (h *Histogram) Record(d time.Duration) {
	ns := uint64(min(max(d, 0), 1<<widest-1))
	shift := max(bits.Len64(ns)-precision-1, 0)
	h.counts[shift<<precision+int(ns>>shift)].Add(1)
}

// Merge adds all of other's latencies.
func (h *Histogram) Merge(other *Histogram) {
	for i := range h.counts {
		h.counts[i].Add(other.counts[i].Load())
	}
}

// Count returns the number of latencies.
func (h *Histogram) Count() (n int) {
	for i := range h.counts {
		n += int(h.counts[i].Load())
	}
	return n
}

// Quantile returns the latency that the share q of all do not exceed, or zero if there are none.
func (h *Histogram) Quantile(q float64) time.Duration {
	rank := int(math.Ceil(q * float64(h.Count())))
	for i := range h.counts {
		if rank -= int(h.counts[i].Load()); rank <= 0 {
			shift := max(i>>precision-1, 0)
			return time.Duration(i-shift<<precision)<<shift + 1<<shift/2
		}
	}
	return 0
}
