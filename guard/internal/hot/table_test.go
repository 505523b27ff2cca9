package hot

import (
	"testing"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

func content() Content[int] { return Content[int]{Keep: time.Minute} }

func size(t *Table[int], now clock.Time) (n int) {
	t.Each(now, func(*Content[int], int64, int64) { n++ })
	return n
}

func TestColdValuesDisplaceOnlyEachOther(t *testing.T) {
	var table Table[int]
	now, hot := clock.Now(), map[uint64]*Entry[int]{}
	// Keys of one shard, which then turns over fifty times.
	for key := uint64(0); key < 100*shards; key += shards {
		table.Get(key, now, false, content)
		hot[key] = table.Get(key, now, false, content)
	}
	for i := range uint64(50 * Capacity / shards) {
		now++
		table.Get((1000+i)*shards, now, false, content)
	}
	for key, e := range hot {
		if table.Get(key, now, false, content) != e {
			t.Errorf("hot key %d was evicted", key)
		}
	}
	if n := size(&table, now); n != Capacity/shards {
		t.Errorf("the shard holds %d entries", n)
	}
}

func TestExpiredEntriesGoBeforeColdOnes(t *testing.T) {
	var table Table[int]
	now := clock.Now()
	for i := range uint64(3 * Capacity / shards) {
		table.Get(i/3*shards, now, false, content)
	}
	now = now.Add(2 * time.Minute)
	cold := table.Get(1<<40, now, false, content)
	for i := range uint64(500) {
		table.Get(1<<41+i*shards, now, false, content)
	}
	if table.Get(1<<40, now, false, content) != cold {
		t.Error("a live entry was evicted while expired ones stayed")
	}
}

func TestPinnedEntriesMayExceedTheCapacity(t *testing.T) {
	var table Table[int]
	const pinned = Capacity/shards + 10
	now := clock.Now()
	for i := range uint64(pinned) {
		table.Get(i*shards, now, true, content)
	}
	if n := size(&table, now); n != pinned {
		t.Errorf("the shard holds %d of %d pinned entries", n, pinned)
	}
}

func TestLargeCountsAreClose(t *testing.T) {
	var c Count
	for range 1_000_000 {
		c.Inc()
	}
	if n := c.n.Load(); n < 950_000 || n > 1_050_000 {
		t.Errorf("counted %d of a million", n)
	}
}
