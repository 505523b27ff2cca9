package gateway

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/status"
)

// input reads a request's NDJSON. The client's goroutine for the stream reads it, and may outlive the
// call, so close makes sure that it has let go of the request.
type input struct {
	x      *exchange
	schema *rpc.Schema // of an item
	lines  *bufio.Reader
	line   int
	timed  bool // the clock is running on the current line
	failed atomic.Pointer[problem]

	reading sync.Mutex // held during each use of the request
	timing  sync.Mutex // orders a new deadline with the one that close sets
	closed  bool
}

func newInput(x *exchange, item *rpc.Schema) *input {
	_ = x.control.EnableFullDuplex() // HTTP/2 always is
	x.closeAfterwards()              // the call may end before the body does
	in := &input{x: x, schema: item, timed: true}
	in.lines = bufio.NewReaderSize(in, 32<<10)
	return in
}

// Read starts the clock only when a line is not already in the buffer.
func (in *input) Read(p []byte) (int, error) {
	in.reading.Lock()
	defer in.reading.Unlock()
	if !in.setTimed(true) {
		return 0, io.ErrClosedPipe
	}
	return in.x.r.Body.Read(p)
}

// setTimed reports whether the input is still open.
func (in *input) setTimed(on bool) bool {
	in.timing.Lock()
	defer in.timing.Unlock()
	if !in.closed && in.timed != on {
		in.timed = on
		in.x.limitReading(on)
	}
	return !in.closed
}

// next returns the next line that is not blank, or io.EOF. A last line that an error cut short is not
// returned: "12" may be the start of "123".
func (in *input) next() (json.RawMessage, error) {
	var line []byte
	for in.line++; ; {
		part, err := in.lines.ReadSlice('\n')
		if line = append(line, part...); len(line) > in.x.gateway.config.MaxBody+len("\r\n") {
			return nil, errTooLarge
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case (err == nil || errors.Is(err, io.EOF)) && len(bytes.TrimSpace(line)) > 0:
			in.setTimed(false)
			return line, nil
		case err != nil:
			return nil, err
		default:
			line = line[:0]
			in.line++
		}
	}
}

func (in *input) items(yield func(json.RawMessage, error) bool) {
	for {
		item, err := in.next()
		if errors.Is(err, io.EOF) {
			in.setTimed(false)
			return
		}
		if err != nil {
			in.failed.Store(in.x.unreadable(err))
		}
		if !yield(item, err) || err != nil {
			in.blame(item)
			return
		}
	}
}

// blame records the item that the call stopped at, if it does not fit. Asking only now spares each good
// item a second conversion.
func (in *input) blame(item json.RawMessage) {
	if _, err := in.schema.FromJSON(item); err != nil {
		in.failed.CompareAndSwap(nil, refusal(http.StatusBadRequest, status.InvalidArgument, "line %d: %v", in.line, err))
	}
}

func (in *input) close() {
	in.timing.Lock()
	in.closed = true
	err := in.x.control.SetReadDeadline(time.Now())
	in.timing.Unlock()
	if err == nil { // otherwise nothing can interrupt a read
		in.reading.Lock()
		defer in.reading.Unlock()
	}
}
