package httpguard

import (
	"bufio"
	"io"
	"net"
	"net/http"

	"github.com/seawall/seawall/guard"
)

// recorder notes a response's status, and passes on all else that net/http's writers can do.
type recorder struct {
	http.ResponseWriter
	status int          // 0 until the handler sets one
	entry  *guard.Entry // nil once the latency is taken
}

// writer offers Hijack only if the connection has it, since handlers choose a protocol by that.
func (r *recorder) writer() http.ResponseWriter {
	for w := r.ResponseWriter; ; {
		switch inner := w.(type) {
		case http.Hijacker:
			return hijacker{r}
		case interface{ Unwrap() http.ResponseWriter }:
			w = inner.Unwrap()
		default:
			return r
		}
	}
}

func (r *recorder) detach() { r.entry = nil }

func (r *recorder) note(status int) {
	if r.status == 0 {
		r.status = status
	}
}

// streaming stops the latency: an event stream or a WebSocket is not slow for staying open.
func (r *recorder) streaming(status int) {
	r.note(status)
	if r.entry != nil {
		r.entry.Answered()
		r.detach()
	}
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *recorder) WriteHeader(status int) {
	if status >= http.StatusOK || status == http.StatusSwitchingProtocols {
		r.note(status)
	}
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(p []byte) (int, error) {
	r.note(http.StatusOK)
	return r.ResponseWriter.Write(p)
}

func (r *recorder) WriteString(s string) (int, error) {
	r.note(http.StatusOK)
	return io.WriteString(r.ResponseWriter, s)
}

// ReadFrom keeps sendfile in use.
func (r *recorder) ReadFrom(src io.Reader) (int64, error) {
	n, err := io.Copy(r.ResponseWriter, src)
	if n > 0 {
		r.note(http.StatusOK)
	}
	return n, err
}

func (r *recorder) Flush() { _ = r.FlushError() }

func (r *recorder) FlushError() error {
	r.streaming(http.StatusOK)
	return http.NewResponseController(r.ResponseWriter).Flush()
}

// CloseNotify is deprecated in net/http, but some routers assert it unchecked.
func (r *recorder) CloseNotify() <-chan bool {
	if w, ok := r.ResponseWriter.(interface{ CloseNotify() <-chan bool }); ok {
		return w.CloseNotify()
	}
	return nil
}

type hijacker struct{ *recorder }

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err == nil {
		h.streaming(http.StatusSwitchingProtocols)
	}
	return conn, buffered, err
}
