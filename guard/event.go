package guard

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	keptEvents   = 256
	breakerEvent = "breaker"
)

// Event is something that an operator should know of.
type Event struct {
	Time time.Time `json:"time"`
	// Kind is "breaker", whose Detail is the new [BreakerState]'s String; "rules"; "quota"; or what
	// another package notes, such as "rules-refused" (logged as an error) or "ejection".
	Kind     string `json:"kind"`
	Resource string `json:"resource,omitempty"`
	Detail   string `json:"detail"`
}

type eventLog struct {
	mu       sync.Mutex
	recent   []Event
	breakers map[string]string // the states that Note reported, by resource
}

// Note adds an event to the guard's list and its log. A zero Time is now. An event of the Kind
// "breaker" also sets that resource's state in [Snapshot].Breakers.
func (g *Guard) Note(e Event) {
	e.Resource = display(e.Resource, maxResourceLabel)
	if e.Kind == breakerEvent {
		g.events.setBreaker(e.Resource, e.Detail, int(g.resources.capacity))
	}
	g.record(e)
}

func (g *Guard) record(e Event) {
	g.events.add(e)
	g.cfg.Logger.Log(context.Background(), e.level(), "seawall: "+e.Kind, "app", g.cfg.App, "resource", e.Resource, "detail", e.Detail)
}

func (e Event) level() slog.Level {
	switch {
	case e.Kind == "rules-refused":
		return slog.LevelError
	case e.Kind == breakerEvent && e.Detail == Open.String(), e.Kind == "quota" && strings.HasPrefix(e.Detail, "down"):
		return slog.LevelWarn
	default:
		return slog.LevelInfo
	}
}

func (l *eventLog) add(e Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	if len(l.recent) == keptEvents {
		l.recent = slices.Delete(l.recent, 0, 1)
	}
	l.recent = append(l.recent, e)
}

func (l *eventLog) setBreaker(resource, state string, capacity int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.breakers == nil {
		l.breakers = map[string]string{}
	}
	if _, known := l.breakers[resource]; known || len(l.breakers) < capacity {
		l.breakers[resource] = state
	}
}

func (l *eventLog) report(since, until int64) (events []Event, breakers []BreakerStats) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.recent {
		if unix := e.Time.Unix(); unix >= since && unix < until {
			events = append(events, e)
		}
	}
	for resource, state := range l.breakers {
		breakers = append(breakers, BreakerStats{Resource: resource, State: state})
	}
	return events, breakers
}
