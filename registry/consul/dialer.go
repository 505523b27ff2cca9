package consul

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
)

// dialer notices when every connection to Consul has ended. That is the only sign of a restart between two requests:
// none fails, and the new Consul's index may equal or pass the old one's.
type dialer struct {
	socket string // a Unix socket to use, whatever the address
	open   atomic.Int32
	epoch  atomic.Uint64 // counts the connections made while there was no other
}

func (d *dialer) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	if d.socket != "" {
		network, addr = "unix", d.socket
	}
	conn, err := (&net.Dialer{Timeout: requestTimeout}).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	if d.open.Add(1) == 1 {
		d.epoch.Add(1)
	}
	return &countedConn{conn, sync.OnceFunc(func() { d.open.Add(-1) })}, nil
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c *countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}
