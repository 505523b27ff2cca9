package telemetry

import (
	"cmp"
	"errors"
	"net"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/status"
)

const maxText = 1 << 10

// attributes has room for those that every span gets.
type attributes [6]attribute.KeyValue

// describe records how a call ended. As for a breaker, an answer or a cancellation is no failure.
func (t *tracer) describe(span trace.Span, call rpc.Call, err error, own ...attribute.KeyValue) {
	code := status.CodeOf(err)
	room, _ := t.scratch.Get().(*attributes)
	all := room[:0]
	all = append(all, attribute.String("rpc.system.name", "seawall"), attribute.String("rpc.method", call.Method), attribute.String("rpc.status_code", code.String()))
	span.SetAttributes(append(all, own...)...) // which copies them
	t.scratch.Put(room)
	if err == nil {
		return
	}
	name := printable(status.NameOf(err))
	if name != "" {
		span.SetAttributes(attribute.String("seawall.error", name))
	}
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		span.SetAttributes(attribute.String("seawall.rule", refusal.Rule))
	}
	if !code.IsAnswer() && code != status.Canceled {
		span.SetAttributes(attribute.String("error.type", cmp.Or(name, code.String())))
		span.SetStatus(codes.Error, printable(err.Error()))
	}
}

// printable bounds text that peers have a hand in. One invalid byte would fail a whole OTLP batch.
func printable(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxText)], "\uFFFD")
}

func splitAddress(addr string) (host string, port int) {
	host, digits, err := net.SplitHostPort(addr)
	if err != nil { // an address for a custom Dial
		return addr, 0
	}
	port, _ = strconv.Atoi(digits)
	return host, port
}
