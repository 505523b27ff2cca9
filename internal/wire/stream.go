package wire

import (
	"encoding/binary"
	"io"
	"sync"

	"github.com/seawall/seawall/status"
)

const (
	// The window starts small, and doubles while the receiver keeps up.
	firstWindow   = 64 << 10
	largestWindow = 1 << 20
	itemHeader    = 4
)

// Stream carries items both ways within one call. Each direction is a flow of length-prefixed
// items, cut into data frames that the receiver's credit allows. One goroutine may send while
// another receives.
type Stream struct {
	link     *link
	id       uint64
	provider bool
	reserve  func(bytes int) bool // asks the provider's memory budget; nil on a consumer

	mu      sync.Mutex
	changed sync.Cond
	opened  bool    // the peer has granted credit
	credit  int     // bytes that this side may send
	owed    int     // bytes that the peer may send
	queued  *Buffer // received, not yet taken
	inErr   error   // io.EOF or a *Fault, once nothing more will come
	ended   bool    // the call is over, so nothing more is sent
	reply   *Buffer

	// The receiver's own.
	taken    *Buffer
	offset   int // of the next item in taken
	window   int
	unpaid   int // bytes taken since the last grant
	reserved int // for items larger than the window
}

func newStream(l *link, id uint64) *Stream {
	s := &Stream{link: l, id: id, window: firstWindow, owed: firstWindow}
	s.changed.L = &s.mu
	return s
}

// Send queues one item, waiting while the peer is a window behind. It returns io.EOF if the call has ended.
func (s *Stream) Send(item []byte) error {
	if limit := s.link.config.MaxMessage; len(item) > limit {
		return TooLarge(s.badKind(s.provider), len(item), limit)
	}
	var prefix [itemHeader]byte
	binary.BigEndian.PutUint32(prefix[:], uint32(len(item)))
	for head := prefix[:]; len(head)+len(item) > 0; head = nil {
		s.mu.Lock()
		for s.credit <= len(head) && !s.ended {
			s.changed.Wait()
		}
		n, ended := min(len(item), s.credit-len(head), chunkSize), s.ended
		s.credit -= n + len(head)
		s.mu.Unlock()
		if ended {
			return io.EOF
		}
		if s.provider {
			s.link.out.awaitRoom()
		}
		s.link.out.send(frameData, s.id, head, item[:n], false)
		item = item[n:]
	}
	return nil
}

func (s *Stream) badKind(fromProvider bool) Kind {
	if fromProvider {
		return BadReply
	}
	return Returned // not BadRequest: the handler has started
}

// Recv returns the next item, which is valid until the next Recv. Its error is io.EOF at a clean
// end, and otherwise a *Fault.
func (s *Stream) Recv() ([]byte, error) {
	for {
		rest := s.taken.Bytes()[s.offset:]
		if len(rest) >= itemHeader {
			size := int(binary.BigEndian.Uint32(rest) & (1<<31 - 1))
			if fault := s.admit(size); fault != nil {
				return nil, fault
			}
			if size <= len(rest)-itemHeader {
				s.offset += itemHeader + size
				return rest[itemHeader : itemHeader+size], nil
			}
		}
		if err := s.refill(rest); err != nil {
			return nil, err
		}
	}
}

func (s *Stream) admit(size int) *Fault {
	if limit := s.link.config.MaxMessage; size > limit {
		return TooLarge(s.badKind(!s.provider), size, limit)
	}
	if more := size - s.window - s.reserved; more > 0 && s.reserve != nil {
		if !s.reserve(more) {
			return Faultf(Returned, status.ResourceExhausted, "the provider has no room for an item of %d bytes", size)
		}
		s.reserved += more
	}
	return nil
}

// refill waits for more bytes to put after rest, and pays for them in credit.
func (s *Stream) refill(rest []byte) error {
	if len(rest) == 0 {
		s.taken.Release()
		s.taken, s.offset = nil, 0
	}
	s.mu.Lock()
	for s.queued == nil && s.inErr == nil {
		s.changed.Wait()
	}
	more, err := s.queued, s.inErr
	s.queued = nil
	s.mu.Unlock()
	if more == nil {
		if len(rest) > 0 && err == io.EOF { //nolint:errorlint // it is never wrapped
			return Faultf(s.badKind(!s.provider), status.DataLoss, "the stream ended inside an item")
		}
		return err
	}
	s.grant(len(more.B))
	if s.taken == nil {
		s.taken = more
		return nil
	}
	if s.offset > 0 {
		s.taken.B, s.offset = append(s.taken.B[:0], rest...), 0
	}
	s.taken = s.link.config.Pool.grow(s.taken, len(more.B))
	s.taken.B = append(s.taken.B, more.B...)
	more.Release()
	return nil
}

func (s *Stream) grant(taken int) {
	if s.unpaid += taken; s.unpaid < s.window/4 {
		return
	}
	if s.window < largestWindow && (s.reserve == nil || s.reserve(s.window)) {
		s.unpaid += s.window
		s.window *= 2
	}
	s.mu.Lock()
	s.owed += s.unpaid
	s.mu.Unlock()
	s.sendCredit(s.unpaid)
	s.unpaid = 0
}

func (s *Stream) sendCredit(n int) {
	var head [binary.MaxVarintLen64]byte
	s.link.out.send(frameCredit, s.id, binary.AppendUvarint(head[:0], uint64(n)), nil, true)
}

// feed takes a data, credit or end frame from the connection's reader.
func (s *Stream) feed(f frame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.Broadcast()
	switch {
	case f.typ == frameCredit:
		head := fields{rest: f.payload}
		n := head.number()
		if head.bad || n > 1<<29 || s.credit > 1<<30 {
			return protocolError("a stream was granted a credit of %d", n)
		}
		s.opened, s.credit = true, s.credit+int(n)
	case s.inErr != nil:
	case f.typ == frameEnd:
		s.inErr = io.EOF
	case len(f.payload) > s.owed:
		return protocolError("a stream sent %d bytes on a credit of %d", len(f.payload), s.owed)
	case len(f.payload) > 0:
		s.owed -= len(f.payload)
		s.queued = s.link.config.Pool.grow(s.queued, len(f.payload))
		s.queued.B = append(s.queued.B, f.payload...)
	}
	return nil
}

// end marks the call as over. Items that came before can still be received.
func (s *Stream) end(reply *Buffer, fault *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	s.ended, s.reply = true, reply
	if fault == nil {
		s.inErr = io.EOF
	} else if s.inErr == nil {
		s.inErr = fault
	}
	s.changed.Broadcast()
}
