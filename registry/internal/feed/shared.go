// Package feed lets any number of watchers share one reader of a registry, which runs only while someone watches.
package feed

import (
	"context"
	"sync"
)

// Shared runs one goroutine for as long as it has users. The zero value works.
type Shared struct {
	mu    sync.Mutex
	users int
	stop  func()
}

// Join starts run if this is the first user. The last user's leave cancels run and waits for it.
func (s *Shared) Join(run func(context.Context)) (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users++; s.users == 1 {
		ctx, cancel := context.WithCancel(context.Background())
		var running sync.WaitGroup
		running.Go(func() { run(ctx) })
		s.stop = func() {
			cancel()
			running.Wait()
		}
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.users--; s.users == 0 {
			s.stop()
		}
	}
}
