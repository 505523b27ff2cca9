package httpguard

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/status"
	"github.com/seawall/seawall/strategy"
)

// writeRefusal answers with an error of guard.Enter.
func writeRefusal(w http.ResponseWriter, err error) {
	refusal, _ := errors.AsType[*guard.Refusal](err)
	code, body := render(refusal, w.Header())
	w.WriteHeader(code)
	_, _ = io.WriteString(w, body) // fails only if the client has left
}

// render sets the headers of the answer to a refusal, and returns the rest of it. The default
// answer names no rule, since clients are not meant to learn them.
func render(refusal *guard.Refusal, header http.Header) (code int, body string) {
	switch {
	case errors.Is(refusal, status.ErrLimited):
		code = http.StatusTooManyRequests
	case errors.Is(refusal, status.ErrDenied):
		code = http.StatusForbidden
	default:
		code = http.StatusServiceUnavailable
	}
	reply := refusal.Reply
	if reply == nil {
		reply = &strategy.Reply{Text: http.StatusText(code) + "\n"}
	}
	switch {
	case reply.Redirect != "":
		code = http.StatusFound
		header.Set("Location", reply.Redirect)
	case reply.JSON != nil:
		body = string(reply.JSON)
		header.Set("Content-Type", "application/json")
	case reply.Text != "":
		body = reply.Text
		header.Set("Content-Type", "text/plain; charset=utf-8")
		header.Set("X-Content-Type-Options", "nosniff")
	}
	code = cmp.Or(reply.Status, code)
	if code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable {
		seconds := max(1, (refusal.RetryAfter+time.Second-1)/time.Second)
		header.Set("Retry-After", strconv.FormatInt(int64(seconds), 10))
	}
	// A cache that kept a stand-in 200 or a redirect would serve it to everyone.
	header.Set("Cache-Control", "no-store")
	for name, value := range reply.Headers {
		header.Set(name, value)
	}
	return code, body
}
