package wire

import (
	"crypto/tls"
	"encoding/binary"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// A batch this large gains nothing by waiting for company.
	fullBatch = 32 << 10
	// While this much waits for the peer, a provider takes on no more work for it.
	crowded = 8 << 20
)

// outbox gathers frames from many goroutines into few writes. No sender ever waits for the socket:
// it writes only what the system takes at once, and a goroutine that lives while there is more to
// write does the rest. Whoever set flushing is the only writer.
type outbox struct {
	sock    *socket
	tls     *tls.Conn // nil without TLS
	pool    *Pool
	onError func(error)
	backlog atomic.Int64 // bytes queued or being written

	mu       sync.Mutex
	room     sync.Cond
	next     *Buffer
	large    []*largeMessage
	taken    ticket // batches that have, or may have, reached the socket
	flushing bool
	closed   bool

	// The writer's own.
	batch     *Buffer
	written   int // of batch
	size      int // of batch before encryption
	lastSize  SizeHint
	runWriter func()
}

// A ticket is the number of the batch that will carry a frame. A chunked message has none.
type ticket uint64

type largeMessage struct {
	typ  frameType
	id   uint64
	head []byte
	body *Buffer
	sent int
}

func (o *outbox) init(sock *socket, secure *tls.Conn, pool *Pool, onError func(error)) {
	o.sock, o.tls, o.pool, o.onError = sock, secure, pool, onError
	o.room.L = &o.mu
	o.runWriter = o.write
}

// send queues a message. A lone sender expects no company, so it starts the write itself.
func (o *outbox) send(typ frameType, id uint64, head, body []byte, lone bool) ticket {
	var large *largeMessage
	if len(body) > chunkSize {
		large = &largeMessage{typ: typ, id: id, head: slices.Clone(head), body: o.pool.clone(body)}
	}
	o.mu.Lock()
	t := o.taken + 1
	switch {
	case o.closed:
		o.mu.Unlock()
		return t + 1 // never taken, whatever becomes of a write under way
	case large != nil:
		o.large, t = append(o.large, large), 0
		o.backlog.Add(int64(len(body)))
	default:
		o.append(typ, id, head, body)
	}
	start := !o.flushing
	o.flushing = true
	direct := start && large == nil && o.sock.raw != nil && (lone || len(o.next.B) >= fullBatch)
	if direct {
		o.take()
	}
	o.mu.Unlock()
	if direct {
		o.writeNow()
	} else if start {
		go o.runWriter()
	}
	return t
}

func (o *outbox) append(typ frameType, id uint64, head, body []byte) {
	size := headerSize + len(head) + len(body)
	if o.next == nil {
		o.next = o.pool.Get(max(size, min(o.lastSize.Size(), largestRead)))
	}
	o.next = o.pool.grow(o.next, size)
	o.next.B = appendFrame(o.next.B, typ, id, head, body)
	o.backlog.Add(int64(size))
}

// take makes the queued frames, and one chunk of the oldest large message, the batch to write.
func (o *outbox) take() {
	if len(o.large) > 0 {
		m := o.large[0]
		if m.sent == 0 {
			o.append(frameBegin, m.id, binary.AppendUvarint(nil, uint64(len(m.body.B))), nil)
		}
		chunk := m.body.B[m.sent:min(m.sent+chunkSize, len(m.body.B))]
		o.append(frameChunk, m.id, nil, chunk)
		o.backlog.Add(-int64(len(chunk)))
		if m.sent += len(chunk); m.sent == len(m.body.B) {
			o.append(m.typ, m.id, m.head, nil)
			m.body.Release()
			o.large = slices.Delete(o.large, 0, 1)
		}
	}
	o.batch, o.next, o.written = o.next, nil, 0
	o.size = len(o.batch.B)
	o.taken++
}

func (o *outbox) seal() error {
	o.lastSize.Note(o.size)
	if o.tls == nil {
		return nil
	}
	_, err := o.tls.Write(o.batch.B)
	o.batch.Release()
	o.batch = o.sock.takeHeld()
	return err
}

func (o *outbox) writeNow() {
	if err := o.seal(); err != nil {
		o.onError(err)
		return
	}
	if o.written = o.sock.tryWrite(o.batch.B); o.written < len(o.batch.B) || o.finishBatch() {
		go o.runWriter()
	}
}

// write is the writing goroutine.
func (o *outbox) write() {
	for {
		if o.batch == nil {
			if more, err := o.gather(); err != nil {
				o.onError(err)
				return
			} else if !more {
				return
			}
		}
		n, err := o.sock.writeAll(o.batch.B[o.written:])
		if err != nil {
			o.mu.Lock()
			if o.closed = true; o.written+n == 0 {
				o.taken--
			}
			o.mu.Unlock()
			o.onError(err)
			return
		}
		if !o.finishBatch() {
			return
		}
	}
}

// gather lets the senders that are ready to run add their frames, and takes the batch.
func (o *outbox) gather() (bool, error) {
	if o.backlog.Load() < fullBatch {
		runtime.Gosched()
	}
	o.mu.Lock()
	if !o.stillFlushing() {
		o.mu.Unlock()
		return false, nil
	}
	o.take()
	o.mu.Unlock()
	return true, o.seal()
}

// finishBatch reports whether there is more to write.
func (o *outbox) finishBatch() bool {
	o.batch.Release()
	o.batch = nil
	o.mu.Lock()
	defer o.mu.Unlock()
	o.shrink(o.size)
	return o.stillFlushing()
}

func (o *outbox) stillFlushing() bool {
	o.flushing = !o.closed && (o.next != nil || len(o.large) > 0)
	return o.flushing
}

func (o *outbox) shrink(n int) {
	if left := o.backlog.Add(-int64(n)); left < crowded && left+int64(n) >= crowded {
		o.room.Broadcast()
	}
}

// withdraw takes back a chunked message, and reports whether its end was still unsent.
func (o *outbox) withdraw(id uint64) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	i := slices.IndexFunc(o.large, func(m *largeMessage) bool { return m.id == id })
	if i < 0 {
		return false
	}
	m := o.large[i]
	o.shrink(len(m.body.B) - m.sent)
	m.body.Release()
	o.large = slices.Delete(o.large, i, i+1)
	return true
}

// unsent reports, once the outbox is closed, whether a message provably never reached the peer whole.
func (o *outbox) unsent(id uint64, t ticket) bool {
	if t == 0 {
		return o.withdraw(id)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return t > o.taken
}

// awaitRoom waits while the peer is far behind with reading.
func (o *outbox) awaitRoom() {
	if o.backlog.Load() < crowded {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.backlog.Load() >= crowded && !o.closed {
		o.room.Wait()
	}
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.room.Broadcast()
}
