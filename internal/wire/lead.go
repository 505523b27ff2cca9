package wire

import (
	"errors"
	"os"
	"time"

	"github.com/seawall/seawall/internal/clock"
)

// A caller that finds the baton lying leads: it reads its own reply, and no goroutine is woken.

// lead takes the baton if it lies, and reports whether the caller now holds it. It first reads what
// came meanwhile, so that no call is sent after a goodbye or a close that had already arrived.
func (c *Conn) lead(now clock.Time) bool {
	if !c.baton.take() {
		return false
	}
	if c.readUntil.Sub(now) < batonGrace {
		c.readUntil = now.Add(2 * batonGrace)
		_ = c.sock.SetReadDeadline(time.Now().Add(2 * batonGrace)) // a closed socket fails the read
	}
	return !c.sock.readable() || c.readOnce()
}

// readFor reads until the call ends, then passes the baton on. The read deadline stops it within two
// graces, so a caller is never long deaf to its context.
func (c *Conn) readFor(call *call) {
	for len(call.done) == 0 {
		if !c.readOnce() {
			return
		}
	}
	if !c.leaveBaton(false) {
		go c.runRead()
	}
}

// readOnce reports whether the caller still holds the baton.
func (c *Conn) readOnce() bool {
	err := c.receive()
	if err == nil {
		_, err = c.dispatch()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		go c.runRead()
	} else if err != nil {
		c.fail(err)
	}
	return err == nil
}
