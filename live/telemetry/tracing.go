package telemetry

import (
	"context"
	"slices"
	"sync"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/seawall/seawall/rpc"
)

// Tracing adds spans to clients and servers. The zero value works.
type Tracing struct {
	// Provider defaults to OpenTelemetry's global one.
	Provider trace.TracerProvider
	// Baggage passes W3C baggage on, as well as trace context. It is then part of the cache key.
	Baggage bool
}

// Client returns the config with a span for each call, and within it one for each attempt.
func (t Tracing) Client(config rpc.ClientConfig) rpc.ClientConfig {
	tr := t.tracer()
	config.Interceptors = slices.Concat([]rpc.Interceptor{tr.call}, config.Interceptors)
	config.AttemptInterceptors = slices.Concat([]rpc.Interceptor{tr.attempt}, config.AttemptInterceptors)
	return config
}

// Server returns the config with a span for each call that it serves or refuses by a rule.
func (t Tracing) Server(config rpc.ServerConfig) rpc.ServerConfig {
	config.Interceptors = slices.Concat([]rpc.Interceptor{t.tracer().serve}, config.Interceptors)
	return config
}

// tracer works out attributes only for spans that are recorded, which most are not.
type tracer struct {
	spans          trace.Tracer
	extractor      propagation.TextMapPropagator
	sendsBaggage   bool
	client, server []trace.SpanStartOption
	scratch        sync.Pool // of *attributes
}

func (t Tracing) tracer() *tracer {
	if t.Provider == nil {
		t.Provider = otel.GetTracerProvider()
	}
	var extractor propagation.TextMapPropagator = propagation.TraceContext{}
	if t.Baggage {
		extractor = propagation.NewCompositeTextMapPropagator(extractor, propagation.Baggage{})
	}
	return &tracer{
		spans: t.Provider.Tracer(scope), extractor: extractor,
		sendsBaggage: t.Baggage,
		client:       []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindClient)},
		server:       []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindServer)},
		scratch:      sync.Pool{New: func() any { return new(attributes) }},
	}
}

func (t *tracer) call(ctx context.Context, call rpc.Call, next func(context.Context) error) error {
	ctx, span := t.spans.Start(ctx, call.Method)
	defer span.End()
	if t.sendsBaggage { // a reply may depend on it, so it goes in before the cache key is made
		ctx = inject(ctx, propagation.Baggage{})
	}
	if !span.IsRecording() {
		return next(ctx)
	}
	ctx, info := rpc.Observe(ctx)
	err := next(ctx)
	_, kept := info.Cached() // a stale reply is kept too, and counts as degraded
	t.describe(span, call, err, attribute.Int("seawall.attempts", info.Attempts()),
		attribute.Bool("seawall.cache_hit", kept && !info.Degraded()), attribute.Bool("seawall.degraded", info.Degraded()))
	if cause := info.Cause(); cause != nil {
		span.SetAttributes(attribute.String("seawall.degraded.cause", printable(cause.Error())))
	}
	return err
}

// attempt sends the trace context in W3C's keys alone: the cache ignores those, and any other would switch it off.
func (t *tracer) attempt(ctx context.Context, call rpc.Call, next func(context.Context) error) error {
	// Not IsRecording: an execution that calls share may outlive the span of the first.
	if parent := trace.SpanFromContext(ctx); !parent.SpanContext().IsSampled() && !parent.IsRecording() {
		return next(inject(ctx, propagation.TraceContext{}))
	}
	ctx, span := t.spans.Start(ctx, call.Method, t.client...)
	defer span.End()
	err := next(inject(ctx, propagation.TraceContext{}))
	host, port := splitAddress(call.Addr)
	t.describe(span, call, err, attribute.String("server.address", host), attribute.Int("server.port", port))
	return err
}

func (t *tracer) serve(ctx context.Context, call rpc.Call, next func(context.Context) error) error {
	ctx, span := t.spans.Start(t.extractor.Extract(ctx, &incoming{ctx}), call.Method, t.server...)
	defer span.End()
	if !span.IsRecording() {
		return next(ctx)
	}
	err := next(ctx)
	caller := rpc.CallerOf(ctx)
	t.describe(span, call, err, attribute.String("seawall.caller", printable(caller.Name)), attribute.Bool("seawall.caller.verified", caller.Verified))
	return err
}
