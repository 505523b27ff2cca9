package gateway

import (
	"encoding/json"
	"iter"
	"sync"
)

// An item is sent at once, and those that come meanwhile go together, up to about this many bytes.
const maxBatch = 64 << 10

// stream writes results as NDJSON. The status waits for the first, so that an early error has its own.
func (x *exchange) stream(results iter.Seq2[json.RawMessage, error]) *problem {
	out := &output{x: x}
	out.changed.L = &out.mu
	defer out.close()
	for result, err := range results {
		switch {
		case err == nil:
			if !out.add(`{"result":`, result, "}\n") {
				return nil
			}
		case out.done == nil:
			return x.problemOf(err)
		default:
			p := x.problemOf(err)
			p.NotRun = false
			out.add("", p.encode(), "\n")
		}
	}
	if out.done == nil {
		x.w.Header().Set("Content-Type", ndjsonType)
	}
	return nil
}

// output hands lines to a goroutine that writes them, since a flush for each small item would cost
// more than the item.
type output struct {
	x    *exchange
	done chan struct{} // nil until the first line

	mu      sync.Mutex
	changed sync.Cond
	pending []byte
	ended   bool // no more lines will come, or can be written
}

// add waits for room, and reports whether the client is still reading.
func (o *output) add(prefix string, text []byte, suffix string) bool {
	if o.done == nil {
		o.x.w.Header().Set("Content-Type", ndjsonType)
		o.done = make(chan struct{})
		go o.write()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.pending) >= maxBatch && !o.ended {
		o.changed.Wait()
	}
	o.pending = append(append(append(o.pending, prefix...), text...), suffix...)
	o.changed.Broadcast()
	return !o.ended
}

func (o *output) write() {
	defer close(o.done)
	defer o.end()
	for batch := o.take(nil); len(batch) > 0; batch = o.take(batch) {
		o.x.limitWriting(true)
		if _, err := o.x.w.Write(batch); err != nil {
			return
		}
		_ = o.x.control.Flush() // a failure ends the request's context, and fails the next Write
		o.x.limitWriting(false)
	}
}

// take swaps a used buffer for the pending lines. There are none only at the end.
func (o *output) take(used []byte) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.pending) == 0 && !o.ended {
		o.changed.Wait()
	}
	batch := o.pending
	o.pending = used[:0]
	o.changed.Broadcast()
	return batch
}

func (o *output) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended = true
	o.changed.Broadcast()
}

func (o *output) close() {
	if o.done != nil {
		o.end()
		<-o.done
		o.x.limitWriting(true) // for the end of the body
	}
}
