package tlsfiles

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
)

// A lasting problem is logged again this often.
const remindEvery = time.Minute

// source is a value parsed from files. It compares their contents, since times and inodes say
// little about a swapped symlink.
type source[T any] struct {
	paths []string
	parse func(contents [][]byte) (T, error)
	log   *slog.Logger

	mu       sync.Mutex
	contents [][]byte // what value was parsed from
	value    T
	problem  string
	loggedAt time.Time
}

func follow[T any](log *slog.Logger, parse func([][]byte) (T, error), paths ...string) (*source[T], error) {
	s := &source[T]{paths: paths, parse: parse, log: log}
	if _, err := s.load(); err != nil {
		return nil, fmt.Errorf("tlsfiles: %w", err)
	}
	return s, nil
}

func (s *source[T]) load() (changed bool, err error) {
	contents := make([][]byte, len(s.paths))
	for i, path := range s.paths {
		if contents[i], err = readFile(path); err != nil {
			return false, err
		}
	}
	if slices.EqualFunc(contents, s.contents, bytes.Equal) {
		return false, nil
	}
	for i, path := range s.paths {
		if err := checkWhole(contents[i]); err != nil {
			return false, fmt.Errorf("%s: %w", path, err)
		}
	}
	value, err := s.parse(contents)
	if err != nil {
		return false, fmt.Errorf("%s: %w", strings.Join(s.paths, " and "), err)
	}
	s.contents, s.value = contents, value
	return true, nil
}

// current returns what the files hold now or, if that cannot be used, the last good value.
func (s *source[T]) current() T {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed, err := s.load()
	if changed {
		s.log.Info("seawall: loaded new TLS files", "files", s.paths)
	}
	if err == nil {
		s.problem = ""
	} else if err.Error() != s.problem || time.Since(s.loggedAt) >= remindEvery {
		s.problem, s.loggedAt = err.Error(), time.Now()
		s.log.Error("seawall: the TLS files cannot be used; keeping the last good ones", "error", err)
	}
	return s.value
}
