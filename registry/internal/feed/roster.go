package feed

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/retry"
)

const (
	// RetryPause is how long to wait after a registry has failed.
	RetryPause = 500 * time.Millisecond
	// patience is how long a new watcher waits for a fresh list before it settles for the last known one.
	patience = 500 * time.Millisecond
)

// Source is one registry's list of instances.
type Source[I any] interface {
	// Read returns the live instances by ID. Calls do not overlap.
	Read(ctx context.Context) (map[string]I, error)
	// Notify calls changed whenever Read may have something new, until ctx ends.
	Notify(ctx context.Context, changed func())
}

// Roster serves every Watch of one registry from one Source.
type Roster[I any] struct {
	open     func() Source[I]
	services func(I) []string
	troubles *Troubles

	reader  Shared
	wake    chan struct{}
	tickets atomic.Uint64 // one for each watcher that ever joined
	latest  atomic.Pointer[reading[I]]
	bell    Bell
}

type reading[I any] struct {
	ticket uint64 // watchers up to this one had joined before the read began
	err    error
	// An instance keeps its pointer for as long as it is unchanged, so that lists compare cheaply.
	byID      map[string]*I
	byService map[string][]*I // nil until a read has succeeded
}

// NewRoster returns a Roster that opens a Source whenever it gets a first watcher.
func NewRoster[I any](open func() Source[I], services func(I) []string, troubles *Troubles) *Roster[I] {
	r := &Roster[I]{open: open, services: services, troubles: troubles, wake: make(chan struct{}, 1)}
	r.latest.Store(&reading[I]{})
	return r
}

type causeKey struct{}

// WithCause returns a context under which Roster.Watch stores the latest error that it rode out in cause.
func WithCause(ctx context.Context, cause *error) context.Context {
	return context.WithValue(ctx, causeKey{}, cause)
}

// Watch is registry.Registry's Watch. Its first list is read after it was called, so that it holds every instance
// announced by then.
func (r *Roster[I]) Watch(ctx context.Context, service string, update func([]I)) {
	ticket := r.tickets.Add(1)
	r.refresh()
	defer r.reader.Join(r.read)()
	cause, _ := ctx.Value(causeKey{}).(*error)
	impatient := time.After(patience)

	var told []*I
	for first := true; ctx.Err() == nil; {
		next := r.bell.Next()
		now := r.latest.Load()
		if cause != nil && now.err != nil {
			*cause = now.err
		}
		list := now.byService[service]
		if now.byService != nil && now.ticket >= ticket && (first || !slices.Equal(list, told)) {
			first, told = false, list
			instances := make([]I, len(list))
			for i, inst := range list {
				instances[i] = *inst
			}
			update(instances)
		}
		select {
		case <-next:
		case <-impatient:
			ticket = 0
		case <-ctx.Done():
		}
	}
}

func (r *Roster[I]) refresh() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *Roster[I]) read(ctx context.Context) {
	defer r.latest.Store(&reading[I]{})
	source := r.open()
	var notifier sync.WaitGroup
	defer notifier.Wait()
	notifier.Go(func() { source.Notify(ctx, r.refresh) })

	task := r.troubles.Task("reading the list of providers")
	defer task.End()
	for {
		select {
		case <-r.wake:
		case <-ctx.Done():
			r.refresh() // this run may have taken the wake-up of a watcher that is about to start the next
			return
		}
		last := r.latest.Load()
		next := *last
		next.ticket = r.tickets.Load()
		var live map[string]I
		if live, next.err = source.Read(ctx); next.err == nil {
			r.index(&next, live)
		}
		task.Note(ctx, next.err)
		r.latest.Store(&next)
		if next.err != nil || next.ticket != last.ticket || last.byService == nil || !maps.Equal(next.byID, last.byID) {
			r.bell.Ring()
		}
		if next.err != nil {
			retry.Sleep(ctx, retry.Jitter(RetryPause))
			r.refresh()
		}
	}
}

// index replaces the instances of now with live.
func (r *Roster[I]) index(now *reading[I], live map[string]I) {
	byID := make(map[string]*I, len(live))
	for id, inst := range live {
		if byID[id] = now.byID[id]; !reflect.DeepEqual(byID[id], &inst) {
			byID[id] = &inst
		}
	}
	if now.byService != nil && maps.Equal(byID, now.byID) {
		return
	}
	now.byID, now.byService = byID, map[string][]*I{}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		inst := byID[id]
		now.byService[""] = append(now.byService[""], inst)
		for _, service := range r.services(*inst) {
			if list := now.byService[service]; len(list) == 0 || list[len(list)-1] != inst {
				now.byService[service] = append(list, inst)
			}
		}
	}
}
