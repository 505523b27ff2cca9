package codec

import (
	"bytes"
	"cmp"
	"slices"
)

// sorter puts the entries of a map or a struct in order once they are written.
type sorter struct {
	spans []span // the entries of the maps that are open, one after another in the buffer
	spare []byte
}

// span is where an entry starts, where its key ends, and where it ends.
type span struct {
	start, keyEnd, end int
	rank               int // a struct's fields go by this, not by name
}

// sort orders the entries from spans[first] on, in place, and forgets them. It returns a key that two of them have, or nil.
func (s *sorter) sort(buf []byte, first int) (repeated []byte) {
	spans := s.spans[first:]
	s.spans = s.spans[:first]
	order := func(a, b span) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		if c := bytes.Compare(buf[a.start:a.keyEnd], buf[b.start:b.keyEnd]); c != 0 {
			return c
		}
		if repeated == nil && a.start != b.start { // No sort can avoid comparing two that end up side by side.
			repeated = bytes.Clone(buf[a.start:a.keyEnd])
		}
		return bytes.Compare(buf[a.keyEnd:a.end], buf[b.keyEnd:b.end])
	}
	if slices.IsSortedFunc(spans, order) {
		return repeated
	}
	start, end := spans[0].start, spans[len(spans)-1].end
	slices.SortFunc(spans, order)
	s.spare = slices.Grow(s.spare[:0], end-start)
	for _, e := range spans {
		s.spare = append(s.spare, buf[e.start:e.end]...)
	}
	copy(buf[start:], s.spare)
	return repeated
}
