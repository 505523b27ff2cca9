package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/internal/clock"
	"github.com/seawall/seawall/status"
)

// A verified caller connects anew this often, so that an authority that was removed stops counting.
const trustPeriod = time.Hour

// session is a provider's side of one connection: it reads frames and admits calls.
type session struct {
	link
	host    *Host
	peer    Peer
	trusted clock.Time // until when
	memory  atomic.Int64
	runWork func()

	mu        sync.Mutex
	active    map[uint64]*Request // admitted and not yet answered
	queue     requestQueue
	waking    bool // a worker is on its way to the queue
	greeted   bool
	closed    bool
	idleSince clock.Time // kept only while draining

	// The reader's own.
	arrived  requestQueue
	reserved int // for the chunked message under way
}

func newSession(h *Host, nc net.Conn) *session {
	s := &session{link: link{config: &h.Config, sock: newSocket(nc)}, host: h, trusted: clock.Never, active: map[uint64]*Request{}}
	s.runWork = s.work
	s.baton.init(s.read)
	return s
}

func (s *session) greet() {
	var secure *tls.Conn
	var state *tls.ConnectionState
	if s.host.TLS != nil {
		secure = tls.Server(s.sock, s.host.TLS)
	}
	hello, err := s.open(context.Background(), secure, chunkSize, s.close)
	if err == nil {
		if secure != nil {
			state = new(secure.ConnectionState())
		}
		s.peer, err = s.host.Identify(hello, state)
		if s.peer.Addr = s.RemoteAddr(); s.peer.Verified {
			s.trusted = min(clock.Now().Add(trustPeriod), clock.Of(state.VerifiedChains[0][0].NotAfter))
		}
	}
	if err != nil {
		s.host.warn("refused a connection", s.RemoteAddr(), err)
		s.close(nil)
		return
	}
	s.mu.Lock()
	s.greeted = true
	goodbye := s.idleSince != 0
	s.mu.Unlock()
	if goodbye {
		s.sayGoodbye()
	}
	go s.read() // on a fresh stack: TLS has grown this one
}

// read is the reading goroutine; it holds the baton.
func (s *session) read() {
	for {
		err := s.parse()
		if err == nil && s.readBacklog() {
			continue
		}
		if err == nil {
			if lone := s.schedule(); lone != nil {
				s.baton.drop(providerGrace)
				s.run(lone, true)
				if !s.baton.take() {
					return
				}
			}
			s.out.awaitRoom()
		}
		if err == nil {
			err = s.receive()
		}
		if err != nil {
			s.close(err)
			s.dropLarge()
			for r := s.arrived.pop(); r != nil; r = s.arrived.pop() {
				s.run(r, false) // it has been cancelled, so this only settles its accounts
			}
			return
		}
	}
}

// readBacklog reads on after a read that filled a small buffer, and reports whether more came. After
// a pause the calls' cancellations follow the calls, and should be seen before any of them starts.
func (s *session) readBacklog() bool {
	if !s.in.cramped || cap(s.in.buf.B) >= largestRead || s.arrived.head == nil {
		return false
	}
	return s.fillWithin(providerGrace) == nil
}

// receive waits for more. A consumer may be idle for ever, but not while it has memory set aside.
func (s *session) receive() error {
	if s.reserved > 0 {
		return s.fillWithin(stall)
	}
	return s.in.fill()
}

func (s *session) fillWithin(d time.Duration) error {
	_ = s.sock.SetReadDeadline(time.Now().Add(d)) // a closed socket fails the read
	defer func() { _ = s.sock.SetReadDeadline(time.Time{}) }()
	return s.in.fill()
}

func (s *session) parse() (err error) {
	var now clock.Time
	for err == nil {
		var f frame
		if f, err = s.in.next(); f.typ == 0 {
			break
		}
		switch f.typ {
		case frameCall:
			if now == 0 {
				now = clock.Now()
			}
			err = s.accept(f, now)
		case frameCancel:
			s.cancel(f)
		case frameBegin:
			s.dropLarge()
			err = s.in.begin(f, s.admitLarge)
		case frameChunk:
			err = s.in.chunk(f)
			fallthrough // on a slow link the consumer's ping is stuck behind its chunks
		case framePing:
			s.out.send(framePong, 0, nil, nil, unhurried)
		case frameData, frameCredit, frameEnd:
			if r := s.lookUp(f.id); r != nil && r.stream != nil {
				err = r.stream.feed(f)
			}
		default: // a newer peer's frames are skipped
		}
	}
	return err
}

func (s *session) lookUp(id uint64) *Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.active[id]
}

func (s *session) cancel(f frame) {
	if s.in.large.id == f.id {
		s.dropLarge()
	}
	if r := s.lookUp(f.id); r != nil {
		r.abandon(len(f.payload) > 0 && f.payload[0] == 1)
	}
	s.out.withdraw(f.id)
}

// accept admits a call or refuses it.
func (s *session) accept(f frame, now clock.Time) error {
	head := fields{rest: f.payload}
	index, micros, metadata := head.number(), head.number(), head.text()
	if head.bad || len(metadata) > MaxMetadata {
		return protocolError("the head of a call is malformed")
	}
	body, fault, err := s.in.body(f.id, head.rest)
	if err != nil {
		return err
	}
	if s.in.large.size == 0 && s.reserved > 0 {
		s.dropLarge()
	}
	r := &Request{session: s, id: f.id, body: body, Metadata: Metadata(metadata), arrived: now, deadline: clock.Never}
	if micros > 0 && micros < math.MaxInt64/1000 {
		r.deadline = now.Add(time.Duration(micros) * time.Microsecond)
	}
	if fault == nil {
		fault = s.admit(r, index)
	}
	if fault != nil {
		body.Release()
		s.out.send(frameFault, f.id, fault.encode(), nil, unhurried)
		return nil
	}
	s.arrived.push(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.active[f.id] != nil {
		r.abandon(false)
		return protocolError("call %d is already in progress, or the connection is closed", f.id)
	}
	s.active[f.id] = r
	return nil
}

func (s *session) admit(r *Request, index uint64) *Fault {
	size := len(r.body.Bytes())
	if r.arrived > s.trusted {
		s.out.send(frameGoodbye, 0, nil, nil, unhurried)
		return Faultf(Unsent, status.Unavailable, "the caller's certificate is due to be checked again")
	}
	if index >= uint64(len(s.host.Methods)) {
		return Faultf(Unsent, status.Unimplemented, "the provider has no method %d", index)
	}
	if size > s.config.MaxMessage {
		return TooLarge(BadRequest, size, s.config.MaxMessage)
	}
	r.method = s.host.Methods[index]
	cost := callOverhead + size + len(r.Metadata)
	if r.method.Stream {
		cost += firstWindow
	}
	if !s.reserve(cost) {
		return outOfMemory()
	}
	r.cost = cost
	if r.method.Stream {
		r.stream = newStream(&s.link, r.id)
		r.stream.provider, r.stream.credit, r.stream.reserve = true, firstWindow, r.reserve
	} else if r.ahead = r.method.overload.enter(r.arrived, r.deadline); r.ahead < 0 {
		s.release(cost)
		return Faultf(Overloaded, status.ResourceExhausted, "the provider is overloaded: the call would not finish in time")
	}
	return nil
}

func outOfMemory() *Fault {
	return Faultf(Overloaded, status.ResourceExhausted, "the provider is overloaded: its calls in progress are at MaxMemory")
}

func (s *session) admitLarge(size int) *Fault {
	if size > s.config.MaxMessage {
		return TooLarge(BadRequest, size, s.config.MaxMessage)
	}
	if !s.reserve(size) {
		return outOfMemory()
	}
	s.reserved = size
	return nil
}

func (s *session) dropLarge() {
	s.in.dropLarge()
	s.release(s.reserved)
	s.reserved = 0
}

func (s *session) reserve(bytes int) bool {
	mine, all := s.memory.Add(int64(bytes)), s.host.memory.Add(int64(bytes))
	if mine > s.host.MaxMemory/2 || all > s.host.MaxMemory {
		s.release(bytes)
		return false
	}
	return true
}

func (s *session) release(bytes int) {
	s.memory.Add(-int64(bytes))
	s.host.memory.Add(-int64(bytes))
}

func (s *session) sayGoodbye() {
	s.mu.Lock()
	s.idleSince = clock.Now()
	greeted := s.greeted
	s.mu.Unlock()
	if greeted {
		s.out.send(frameGoodbye, 0, nil, nil, alone)
	}
}

func (s *session) closeIfLingering() {
	now := clock.Now()
	s.mu.Lock()
	if s.memory.Load() > 0 || s.out.backlog.Load() > 0 {
		s.idleSince = now
	}
	lingering := now.Sub(s.idleSince) > linger
	s.mu.Unlock()
	if lingering {
		s.close(nil)
	}
}

func (s *session) close(err error) {
	s.shut()
	s.mu.Lock()
	active, already := s.active, s.closed
	s.active, s.closed = nil, true
	s.mu.Unlock()
	if already {
		return
	}
	for _, r := range active {
		r.abandon(false)
	}
	s.host.forget(s)
	if errors.Is(err, errProtocol) {
		s.host.warn("closed a connection", s.RemoteAddr(), err)
	}
}
