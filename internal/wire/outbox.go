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
	// A batch of this many calls or replies goes at once, so that the peer works on it while the
	// next is gathered. So does one of this many bytes.
	fullCount = 24
	fullBytes = 512 << 10
	// While this much waits for the peer, a provider takes on no more work for it.
	crowded = 8 << 20
)

// company is how many other calls are in flight on a sender's connection.
type company int

const (
	alone company = 0
	// unhurried is for a frame that can wait for the next batch, and does not count toward filling it.
	unhurried company = -1
)

// outbox gathers frames from many goroutines into few writes. No sender ever waits for the socket:
// it writes only what the system takes at once, and leaves the rest to a goroutine. While any frame
// is queued, somebody is writing or a goroutine is gathering.
type outbox struct {
	sock    *socket
	tls     *tls.Conn // nil without TLS
	pool    *Pool
	onError func(error)
	backlog atomic.Int64 // bytes queued or being written

	mu        sync.Mutex
	room      sync.Cond
	next      *Buffer
	count     int // of calls or replies in next
	large     []*largeMessage
	taken     ticket // batches that have, or may have, reached the socket
	writing   bool
	gathering bool
	closed    bool

	// The writer's own.
	batch    *Buffer
	written  int // of batch
	size     int // of batch before encryption
	lastSize SizeHint

	runGather func()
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
	o.runGather = o.gather
}

// send queues a message. The sender starts the write itself if it is alone or has filled the batch.
func (o *outbox) send(typ frameType, id uint64, head, body []byte, others company) ticket {
	var large *largeMessage
	if len(body) > chunkSize {
		large = &largeMessage{typ: typ, id: id, head: slices.Clone(head), body: o.pool.clone(body)}
	}
	o.mu.Lock()
	t, full := o.taken+1, false
	switch {
	case o.closed:
		o.mu.Unlock()
		return t + 1 // never taken, whatever becomes of a write under way
	case large != nil:
		o.large, t = append(o.large, large), 0
		o.backlog.Add(int64(len(body)))
	default:
		o.append(typ, id, head, body)
		if others != unhurried {
			o.count++
		}
		full = others == alone || o.count >= max(fullCount, int(others)/4) || len(o.next.B) >= fullBytes
	}
	if full && !o.writing && o.sock.raw != nil {
		o.take()
		o.mu.Unlock()
		o.writeNow()
	} else if o.unlockAndMustGather() {
		go o.runGather()
	}
	return t
}

func (o *outbox) append(typ frameType, id uint64, head, body []byte) {
	size := headerSize + len(head) + len(body)
	if o.next == nil {
		o.next = o.pool.Get(max(size, min(o.lastSize.Size(), 2*fullBytes)))
	}
	o.next = o.pool.grow(o.next, size)
	o.next.B = appendFrame(o.next.B, typ, id, head, body)
	o.backlog.Add(int64(size))
}

func (o *outbox) due() bool { return !o.writing && !o.closed && (o.next != nil || len(o.large) > 0) }

// unlockAndMustGather reports whether it falls to the caller to have gather run.
func (o *outbox) unlockAndMustGather() bool {
	must := !o.gathering && o.due()
	o.gathering = o.gathering || must
	o.mu.Unlock()
	return must
}

// gather lets the senders that are ready to run add their frames, and writes them.
func (o *outbox) gather() {
	for {
		runtime.Gosched()
		o.mu.Lock()
		if o.gathering = false; !o.due() {
			o.mu.Unlock()
			return
		}
		o.take()
		o.mu.Unlock()
		if !o.seal() || !o.writeAll() {
			return
		}
	}
}

// take makes the caller the writer, of the queued frames and one chunk of the oldest large message.
func (o *outbox) take() {
	if len(o.large) > 0 {
		m := o.large[0]
		if m.sent == 0 {
			o.append(frameBegin, m.id, binary.AppendUvarint(nil, uint64(len(m.body.B))), nil)
		}
		chunk := m.body.B[m.sent:min(m.sent+chunkSize, len(m.body.B))]
		o.append(frameChunk, m.id, nil, chunk)
		o.shrink(len(chunk))
		if m.sent += len(chunk); m.sent == len(m.body.B) {
			o.append(m.typ, m.id, m.head, nil)
			m.body.Release()
			o.large = slices.Delete(o.large, 0, 1)
		}
	}
	o.batch, o.size, o.written = o.next, len(o.next.B), 0
	o.next, o.count, o.writing = nil, 0, true
	o.taken++
}

// seal encrypts the batch, if the connection is secure.
func (o *outbox) seal() bool {
	o.lastSize.Note(o.size)
	if o.tls == nil {
		return true
	}
	_, err := o.tls.Write(o.batch.B)
	o.batch.Release()
	if o.batch = o.sock.takeHeld(); err != nil {
		o.onError(err)
	}
	return err == nil
}

func (o *outbox) writeNow() {
	if !o.seal() {
		return
	}
	if o.written = o.sock.tryWrite(o.batch.B); o.written < len(o.batch.B) {
		go func() {
			if o.writeAll() {
				o.gather()
			}
		}()
	} else if o.finishBatch() {
		go o.runGather()
	}
}

// writeAll waits for the socket to take the rest of the batch, and reports whether to gather again.
func (o *outbox) writeAll() bool {
	n, err := o.sock.writeAll(o.batch.B[o.written:])
	if err == nil {
		return o.finishBatch()
	}
	o.mu.Lock()
	if o.closed = true; o.written+n == 0 {
		o.taken--
	}
	o.mu.Unlock()
	o.onError(err)
	return false
}

func (o *outbox) finishBatch() (mustGather bool) {
	o.batch.Release()
	o.batch = nil
	o.mu.Lock()
	o.shrink(o.size)
	o.writing = false
	return o.unlockAndMustGather()
}

func (o *outbox) shrink(n int) {
	o.backlog.Add(-int64(n))
	o.room.Broadcast()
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
func (o *outbox) awaitRoom() { o.awaitBelow(crowded, nil) }

// awaitBelow waits until the backlog is under limit, or stop, which may be nil, is set.
func (o *outbox) awaitBelow(limit int64, stop *atomic.Bool) {
	if o.backlog.Load() < limit {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.backlog.Load() >= limit && !o.closed && (stop == nil || !stop.Load()) {
		o.room.Wait()
	}
}

func (o *outbox) wakeWaiters() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.room.Broadcast()
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.room.Broadcast()
}
