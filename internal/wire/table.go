package wire

import "iter"

// A table of more slots than keptTable shrinks after a burst.
const smallestTable, keptTable = 8, 4096

// table holds a connection's calls by id. Ids are mostly consecutive, so their low bits index an
// array, which costs a fraction of hashing them. A call whose slot is taken goes in a map, so that
// no choice of ids is slow. The zero value is empty.
type table[T any] struct {
	slots   []slot[T] // a power of two of them
	crowded map[uint64]*T
	len     int
}

type slot[T any] struct {
	id   uint64
	call *T
}

func (t *table[T]) slot(id uint64) *slot[T] { return &t.slots[id&uint64(len(t.slots)-1)] }

func (t *table[T]) get(id uint64) *T {
	if t.len == 0 {
		return nil
	}
	if s := t.slot(id); s.id == id && s.call != nil {
		return s.call
	}
	return t.crowded[id]
}

// add adds a call whose id is not in the table.
func (t *table[T]) add(id uint64, call *T) {
	if 2*t.len >= len(t.slots) {
		t.resize(max(smallestTable, 2*len(t.slots)))
	}
	t.len++
	if s := t.slot(id); s.call == nil {
		*s = slot[T]{id, call}
		return
	}
	if t.crowded == nil {
		t.crowded = map[uint64]*T{}
	}
	t.crowded[id] = call
}

// remove takes out a call and returns it, or nil.
func (t *table[T]) remove(id uint64) *T {
	call := t.get(id)
	if call == nil {
		return nil
	}
	if s := t.slot(id); s.call == call {
		s.call = nil
	} else {
		delete(t.crowded, id)
	}
	if t.len--; len(t.slots) > keptTable && t.len < len(t.slots)/16 {
		t.resize(len(t.slots) / 4)
	}
	return call
}

func (t *table[T]) resize(slots int) {
	resized := table[T]{slots: make([]slot[T], slots)}
	for id, call := range t.all() {
		resized.add(id, call)
	}
	*t = resized
}

func (t *table[T]) all() iter.Seq2[uint64, *T] {
	return func(yield func(uint64, *T) bool) {
		for _, s := range t.slots {
			if s.call != nil && !yield(s.id, s.call) {
				return
			}
		}
		for id, call := range t.crowded {
			if !yield(id, call) {
				return
			}
		}
	}
}
