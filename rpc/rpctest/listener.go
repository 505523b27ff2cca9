package rpctest

import (
	"fmt"
	"net"
)

// listener is one run of a provider. Its provider's lock guards it.
type listener struct {
	provider *Provider
	waiting  []*pipe
	closed   bool
}

func (p *Provider) dial() (net.Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listener.closed {
		return nil, fmt.Errorf("dial %s: connection refused", p.addr)
	}
	c := newPipe(p)
	p.pipes[c] = struct{}{}
	p.listener.waiting = append(p.listener.waiting, c)
	p.changed.Broadcast()
	return &c.consumer, nil
}

func (l *listener) Accept() (net.Conn, error) {
	p := l.provider
	p.mu.Lock()
	defer p.mu.Unlock()
	for !l.closed && (len(l.waiting) == 0 || p.frozen) {
		p.changed.Wait()
	}
	if l.closed {
		return nil, net.ErrClosed
	}
	c := l.waiting[0]
	l.waiting = l.waiting[1:]
	return &c.listener, nil
}

func (l *listener) Close() error {
	l.provider.update(func() {
		for _, c := range l.waiting {
			c.broken, c.listener.closed = true, true
		}
		l.closed, l.waiting = true, nil
	})
	return nil
}

func (l *listener) Addr() net.Addr { return address(l.provider.addr) }
