package fleet

import (
	"iter"
	"maps"
	"slices"

	"github.com/seawall/seawall/guard"
)

// point is what became of the calls of one second, or the sum of several.
type point struct {
	passed, refused, failed, degraded, wouldRefuse int64
	latency                                        guard.Histogram
	// A concurrency limit belongs to one process, so these two are the greatest of any, not the sum.
	peak int64
	busy float64 // rate × latency
}

func pointOf(s guard.Second) point {
	p := point{passed: s.Passed, failed: s.Failed, degraded: s.Degraded, latency: s.Latency, peak: s.Peak, busy: s.Latency.Seconds}
	for _, n := range s.Refused {
		p.refused += n
	}
	for _, n := range s.WouldRefuse {
		p.wouldRefuse += n
	}
	return p
}

func (p *point) add(other *point) {
	p.addCounts(other)
	if len(other.latency.Counts) > 0 {
		p.latency.Merge(other.latency)
	}
}

// addCounts leaves out the latency, which is most of the cost.
func (p *point) addCounts(other *point) {
	p.passed += other.passed
	p.refused += other.refused
	p.failed += other.failed
	p.degraded += other.degraded
	p.wouldRefuse += other.wouldRefuse
	p.peak, p.busy = max(p.peak, other.peak), max(p.busy, other.busy)
}

func (p *point) calls() int64 { return p.passed + p.refused }

// timeline holds points by second and key. It never holds more than budget of them.
type timeline[K comparable] struct {
	budget  int
	size    int
	floor   int64 // seconds before it have been dropped
	seconds map[int64]map[K]*point
}

func (t *timeline[K]) add(unix int64, key K, p *point) {
	if there := t.seconds[unix][key]; there != nil {
		there.add(p)
		return
	}
	for t.size >= t.budget && unix >= t.floor {
		oldest := slices.Min(slices.Collect(maps.Keys(t.seconds)))
		if oldest >= unix {
			return
		}
		t.dropBefore(oldest + 1)
	}
	if unix < t.floor {
		return
	}
	if t.seconds == nil {
		t.seconds = map[int64]map[K]*point{}
	}
	if t.seconds[unix] == nil {
		t.seconds[unix] = map[K]*point{}
	}
	entry(t.seconds[unix], key).add(p)
	t.size++
}

func (t *timeline[K]) dropBefore(floor int64) {
	t.floor = max(t.floor, floor)
	for unix, points := range t.seconds {
		if unix < t.floor {
			t.size -= len(points)
			delete(t.seconds, unix)
		}
	}
}

// within yields every point of a span, oldest first.
func (t *timeline[K]) within(s span) iter.Seq2[K, *point] {
	return func(yield func(K, *point) bool) {
		for unix := s.first; unix <= s.last; unix++ {
			for key, p := range t.seconds[unix] {
				if !yield(key, p) {
					return
				}
			}
		}
	}
}

// sum adds up one key's points.
func (t *timeline[K]) sum(s span, key K) (total point) {
	for unix := s.first; unix <= s.last; unix++ {
		if p := t.seconds[unix][key]; p != nil {
			total.add(p)
		}
	}
	return total
}

// entry returns a map's value for the key, which it creates if need be.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}
