// Package fleet gathers the reports of every process in a registry, keeps a bounded history of them, and answers the
// console's questions about it.
package fleet

import (
	"sync"
	"time"
	"unique"

	"github.com/seawall/seawall/registry"
)

const (
	keptSeconds = 300
	// rateSeconds is what "now" means in a table: long enough to be steady, short enough to show a change working.
	rateSeconds = 5
	// recentSeconds is how far back advice and warnings look.
	recentSeconds = 60

	// Each timeline drops its oldest seconds rather than pass its number of points.
	resourcePoints = 300_000
	processPoints  = 300_000
	rulePoints     = 100_000
	hotPoints      = 100_000

	keptEvents = 1000
	maxText    = 2048
)

// Key names a resource of one App.
type Key struct {
	App      string `json:"app"`
	Kind     string `json:"kind"`
	Resource string `json:"resource"`
}

// Keys are interned, since every point would otherwise hold on to its own copy of the names.
type (
	resourceKey = unique.Handle[Key]
	processKey  struct {
		resource resourceKey
		process  *process
	}
	ruleKey struct {
		resource resourceKey
		rule     unique.Handle[string]
	}
)

// Fleet is what a console knows. It is safe for concurrent use.
type Fleet struct {
	mu        sync.RWMutex
	earliest  int64 // the first second of which anything is known
	providers []registry.Instance
	processes map[string]*process
	events    []Event // oldest first

	byResource timeline[resourceKey]
	byProcess  timeline[processKey]
	byRule     timeline[ruleKey]
	byValue    timeline[unique.Handle[hotKey]]
}

// New returns a fleet that knows nothing until [Fleet.Run].
func New() *Fleet {
	return &Fleet{
		earliest: time.Now().Unix(), processes: map[string]*process{},
		byResource: timeline[resourceKey]{budget: resourcePoints},
		byProcess:  timeline[processKey]{budget: processPoints},
		byRule:     timeline[ruleKey]{budget: rulePoints},
		byValue:    timeline[unique.Handle[hotKey]]{budget: hotPoints},
	}
}

// span is the Unix seconds from first to last, inclusive.
type span struct{ first, last int64 }

// lastSeconds ends at the newest second that every process has had time to report.
func lastSeconds(n int64) span {
	last := time.Now().Add(-settleTime).Unix() - 1
	return span{last - n + 1, last}
}

func (s span) length() int { return int(s.last - s.first + 1) }
